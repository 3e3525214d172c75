"""Skips for what a developer's machine may lack. In CI, a missing part is a failure."""

import functools
import importlib.util
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason} (CI=true, so this is not skipped)", pytrace=False)
    pytest.skip(reason)


def need_torch():
    if importlib.util.find_spec("transformers") is None:
        missing("the `models` extra is not installed")


@functools.cache
def _hub_error(model):
    from huggingface_hub import model_info

    try:
        model_info(model, timeout=30)
    except Exception as error:
        return type(error).__name__
    return None


def need_hub_model(model):
    need_torch()
    if error := _hub_error(model):
        missing(f"the Hub does not serve {model} here ({error})")
