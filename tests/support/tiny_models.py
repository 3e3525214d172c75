"""Tiny vision models with random weights, built offline from configurations.

`save_tiny_model(family, folder)` writes a model and its processor, and returns the folder, which serves
as `Setup.checkpoint`. Replies are gibberish that depends on both the image and the prompt.
"""

import string
from pathlib import Path

from tests.support.needs import need_torch

TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
}
VISION = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
QWEN_TOKENS = {"image_token": "<|image_pad|>", "video_token": "<|video_pad|>"}
QWEN_PLACEHOLDER = "<|vision_start|><|image_pad|><|vision_end|>"


def save_tiny_model(family, folder, *, seed=2, **text_options):
    """`family` is one of FAMILIES. `text_options` change the language model's configuration."""
    need_torch()
    import torch
    import transformers

    config, processor = FAMILIES[family](transformers, text_options)
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        model = transformers.AutoModelForImageTextToText.from_config(config)
        # The library's initial weights are so small that every prompt would get the same reply.
        for weight in model.parameters():
            if weight.ndim > 1:
                weight.normal_(std=weight[0].numel() ** -0.5)
        model.get_input_embeddings().weight.normal_()
        # Some replies stop early and others run out of tokens.
        model.get_output_embeddings().weight[processor.tokenizer.eos_token_id] *= 1.25
    model.generation_config.eos_token_id = processor.tokenizer.eos_token_id
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return Path(folder)


def chat_template(placeholder):
    return (
        "{% for turn in messages %}<s>{{ turn.role }}: {% for part in turn.content %}"
        "{% if part.type == 'image' %}" + placeholder + "{% else %}{{ part.text }}{% endif %}"
        "{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant:{% endif %}"
    )


def _tokenizer(transformers, named, others=()):
    """One token for each character."""
    from tokenizers import Tokenizer, decoders, models

    vocabulary = ["<pad>", "<s>", "</s>", "<unk>", *string.printable[:95], "\n"]
    characters = Tokenizer(
        models.BPE({token: i for i, token in enumerate(vocabulary)}, [], unk_token="<unk>")
    )
    characters.decoder = decoders.Fuse()
    characters.add_special_tokens([*named.values(), *others, "<think>", "</think>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=characters,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        unk_token="<unk>",
        extra_special_tokens=named,
    )


def _text(tokenizer, **options):
    ids = {name: getattr(tokenizer, name) for name in ("pad_token_id", "bos_token_id", "eos_token_id")}
    return {**TEXT, **ids, "vocab_size": len(tokenizer), "tie_word_embeddings": False, **options}


def _llava(transformers, text_options):
    tokenizer = _tokenizer(transformers, {"image_token": "<image>"})
    processor = transformers.LlavaProcessor(
        image_processor=transformers.CLIPImageProcessor(
            size={"shortest_edge": 56}, crop_size={"height": 56, "width": 56}
        ),
        tokenizer=tokenizer,
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=chat_template("<image>"),
    )
    config = transformers.LlavaConfig(
        vision_config={**VISION, "model_type": "clip_vision_model", "image_size": 56, "patch_size": 14},
        text_config=_text(tokenizer, **{"model_type": "llama", **text_options}),
        image_token_index=tokenizer.image_token_id,
        image_seq_length=16,
    )
    return config, processor


def _smolvlm(transformers, text_options):
    """SmolVLM's architecture (Idefics3). It cuts a square image into four tiles and an overview."""
    grid = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    others = ["<fake_token_around_image>", "<end_of_utterance>", "<global-img>", *grid]
    tokenizer = _tokenizer(transformers, {"image_token": "<image>"}, others)
    processor = transformers.Idefics3Processor(
        image_processor=transformers.Idefics3ImageProcessor(
            size={"longest_edge": 128}, max_image_size={"longest_edge": 64}
        ),
        tokenizer=tokenizer,
        image_seq_len=4,
        chat_template=chat_template("<image>"),
    )
    config = transformers.Idefics3Config(
        vision_config={**VISION, "image_size": 64, "patch_size": 16},
        text_config=_text(tokenizer, **{"model_type": "llama", **text_options}),
        image_token_id=tokenizer.image_token_id,
        pad_token_id=tokenizer.pad_token_id,
        scale_factor=2,
    )
    return config, processor


def _internvl(transformers, text_options):
    named = {
        "start_image_token": "<img>",
        "end_image_token": "</img>",
        "context_image_token": "<IMG_CONTEXT>",
        "video_token": "<video>",
    }
    tokenizer = _tokenizer(transformers, named)
    processor = transformers.InternVLProcessor(
        image_processor=transformers.GotOcr2ImageProcessor(size={"height": 56, "width": 56}, max_patches=4),
        tokenizer=tokenizer,
        video_processor=transformers.InternVLVideoProcessor(),
        image_seq_length=4,
        chat_template=chat_template("<IMG_CONTEXT>"),
    )
    config = transformers.InternVLConfig(
        vision_config={**VISION, "image_size": [56, 56], "patch_size": [14, 14]},
        text_config=_text(tokenizer, **{"model_type": "qwen2", **text_options}),
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=4,
        tie_word_embeddings=False,
    )
    return config, processor


def _qwen(transformers, text_options, classes, patch, vision):
    config_class, processor_class, video_class = classes
    tokenizer = _tokenizer(transformers, QWEN_TOKENS, ["<|vision_start|>", "<|vision_end|>"])
    processor = processor_class(
        image_processor=transformers.Qwen2VLImageProcessor(
            size={"shortest_edge": 56 * 56, "longest_edge": 140 * 140}, patch_size=patch
        ),
        tokenizer=tokenizer,
        video_processor=video_class(),
        chat_template=chat_template(QWEN_PLACEHOLDER),
    )
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 1, 1]}
    tower = {"depth": 2, "hidden_size": 32, "intermediate_size": 64, "num_heads": 2, "out_hidden_size": 32}
    config = config_class(
        vision_config={**tower, "patch_size": patch, **vision},
        text_config=_text(tokenizer, rope_parameters=rope, **text_options),
        image_token_id=tokenizer.image_token_id,
        video_token_id=tokenizer.video_token_id,
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
        vision_end_token_id=tokenizer.convert_tokens_to_ids("<|vision_end|>"),
    )
    return config, processor


def _qwen2_5_vl(transformers, text_options):
    classes = (
        transformers.Qwen2_5_VLConfig,
        transformers.Qwen2_5_VLProcessor,
        transformers.Qwen2VLVideoProcessor,
    )
    return _qwen(transformers, text_options, classes, 14, {"window_size": 56, "fullatt_block_indexes": [1]})


def _qwen3_vl(transformers, text_options):
    classes = transformers.Qwen3VLConfig, transformers.Qwen3VLProcessor, transformers.Qwen3VLVideoProcessor
    vision = {"num_position_embeddings": 64, "deepstack_visual_indexes": [0]}
    return _qwen(transformers, text_options, classes, 16, vision)


FAMILIES = {
    "llava": _llava,
    "smolvlm": _smolvlm,
    "internvl": _internvl,
    "qwen2.5-vl": _qwen2_5_vl,
    "qwen3-vl": _qwen3_vl,
}
