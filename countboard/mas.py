"""Modality Attention Share as a training loss. It uses tensors' own methods and imports no torch."""

from typing import Any


def mas_hinge_loss(
    attentions: Any,
    image_tokens: Any,
    answer_tokens: Any,
    *,
    correct: Any = None,
    tau: float = 0.4,
    weight: float = 0.1,
) -> Any:
    """The batch's mean of `weight * max(0, tau - MAS)`, as a scalar tensor with a gradient.

    `attentions` holds one (batch, heads, queries, keys) tensor for each chosen layer. `image_tokens` is a
    (batch, keys) mask and `answer_tokens` a (batch, queries) mask. A sample adds nothing if it is marked in
    the (batch,) mask `correct`, or if it has no image token or no answer position.
    """
    layers = list(attentions)
    if not layers or any(layer is None or layer.ndim != 4 for layer in layers):
        raise ValueError(
            "Give one (batch, heads, queries, keys) tensor for each layer. "
            "Transformers returns them with eager attention and output_attentions=True."
        )
    batch, _, queries, keys = layers[0].shape
    for name, mask, shape in (
        ("image_tokens", image_tokens, (batch, keys)),
        ("answer_tokens", answer_tokens, (batch, queries)),
        ("correct", correct, (batch,)),
    ):
        if mask is not None and tuple(mask.shape) != shape:
            raise ValueError(f"{name} has the shape {tuple(mask.shape)}, and these attentions need {shape}.")

    image, answers = image_tokens.bool(), answer_tokens.bool()
    positions = answers.sum(-1).clamp(min=1)
    by_layer = [_image_share(layer, image).masked_fill(~answers, 0).sum(-1) / positions for layer in layers]
    mas: Any = sum(by_layer) / len(layers)
    counted = image.any(-1) & answers.any(-1)
    if correct is not None:
        counted = counted & ~correct.bool()
    return weight * ((tau - mas).clamp(min=0) * counted).mean()


def _image_share(attention: Any, image: Any) -> Any:
    """(batch, queries), averaged over heads. Dropout leaves rows that do not sum to 1."""
    weights = attention.float() if attention.element_size() < 4 else attention
    on_image = (weights * image[:, None, None, :]).sum(-1)
    return (on_image / weights.sum(-1).clamp(min=1e-12)).mean(1)
