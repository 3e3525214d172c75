"""A Stable Diffusion pipeline with a few random weights, built with no download."""

from tests.support.tiny_encoders import TOWER, _clip_text

SIDE = 16


def save_pipeline(folder, *, blanks_everything=False, **saving):
    """With `blanks_everything`, it has a real safety checker whose limits every image exceeds."""
    import diffusers
    import torch
    import transformers

    torch.manual_seed(0)
    tokenizer, text = _clip_text(77)
    tokenizer.model_max_length = 77
    small = {"block_out_channels": (8, 8), "layers_per_block": 1, "norm_num_groups": 4}
    unet = diffusers.UNet2DConditionModel(
        sample_size=SIDE // 2,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=text["hidden_size"],
        attention_head_dim=2,
        **small,
    )
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **small
    )
    checker, extractor = _safety_checker(text) if blanks_everything else (None, None)
    pipeline = diffusers.StableDiffusionPipeline(
        unet=unet,
        vae=vae,
        text_encoder=transformers.CLIPTextModel(transformers.CLIPTextConfig(**text)),
        tokenizer=tokenizer,
        scheduler=diffusers.DDIMScheduler(clip_sample=False, steps_offset=1),
        safety_checker=checker,
        feature_extractor=extractor,
        requires_safety_checker=blanks_everything,
    )
    pipeline.save_pretrained(folder, **saving)
    return folder


def _safety_checker(text):
    import transformers
    from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker

    vision = TOWER | {"image_size": SIDE, "patch_size": 8}
    checker = StableDiffusionSafetyChecker(transformers.CLIPConfig(text_config=text, vision_config=vision))
    checker.concept_embeds_weights.data.fill_(-2)  # No cosine is below this.
    return checker, transformers.CLIPImageProcessor(size=SIDE, crop_size=SIDE)
