"""Random CLIP, OWLv2 and Grounding DINO checkpoints, small enough to build in a test."""

import string

TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = TOWER | {"image_size": 32, "patch_size": 8}
CHARACTERS = string.ascii_lowercase + string.digits + "."


def _clip_text(length):
    import transformers

    tokens = [
        *CHARACTERS,
        *(f"{character}</w>" for character in CHARACTERS),
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    tokenizer = transformers.CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")}
    return tokenizer, TOWER | ids | {"vocab_size": len(tokens), "max_position_embeddings": length}


def _save(folder, model_class, config, processor):
    import torch

    torch.manual_seed(0)
    model_class(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def save_clip(folder):
    import transformers

    tokenizer, text = _clip_text(24)
    config = transformers.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=16)
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    return _save(folder, transformers.CLIPModel, config, transformers.CLIPProcessor(images, tokenizer))


def save_owlv2(folder):
    import transformers

    tokenizer, text = _clip_text(24)
    config = transformers.Owlv2Config(
        text_config=text, vision_config=VISION, projection_dim=16, initializer_factor=0.1
    )
    images = transformers.Owlv2ImageProcessor(size={"height": 32, "width": 32})
    processor = transformers.Owlv2Processor(images, tokenizer)
    return _save(folder, transformers.Owlv2ForObjectDetection, config, processor)


def save_grounding_dino(folder):
    import transformers

    # The model finds the ends of its phrases by these tokens' places in BERT's vocabulary.
    tokens = {
        0: "[PAD]",
        100: "[UNK]",
        101: "[CLS]",
        102: "[SEP]",
        103: "[MASK]",
        1012: ".",
        1: "cat",
        2: "dog",
    }
    tokenizer = transformers.BertTokenizer(vocab={tokens.get(n, f"[unused{n}]"): n for n in range(1030)})
    backbone = transformers.SwinConfig(
        embed_dim=8, depths=[1, 1, 1], num_heads=[1, 1, 1], window_size=2, out_indices=[2, 3]
    )
    config = transformers.GroundingDinoConfig(
        backbone_config=backbone,
        text_config=TOWER | {"model_type": "bert", "vocab_size": 1030},
        d_model=32,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        num_queries=6,
        num_feature_levels=2,
    )
    images = transformers.GroundingDinoImageProcessor(size={"shortest_edge": 64, "longest_edge": 128})
    processor = transformers.GroundingDinoProcessor(images, tokenizer)
    return _save(folder, transformers.GroundingDinoForObjectDetection, config, processor)
