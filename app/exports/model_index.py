"""A run as the `model-index` of a Hugging Face model card."""

import yaml

from app.exports import eligibility
from app.runs.tables import Run

_METRICS = {"accuracy": "Accuracy", "mae": "Mean absolute error", "mrce": "Mean relative count error"}
_PAINTING_METRICS = {
    "score": "Confident Count Score",
    "accuracy": "Share of images with the exact count",
    "signed_error": "Signed error",
    "refused_share": "Share of images refused",
}
_TASKS = {"contrastive": "zero-shot-image-classification", "detector": "zero-shot-object-detection"}


def as_yaml(run: Run, base_url: str) -> str:
    eligibility.require_result(run)
    track, benchmark, metrics = run.track, run.track.benchmark, run.metrics or {}
    task = "text-to-image" if track.paints else _TASKS.get(run.kind, "image-text-to-text")
    result = {
        "task": {"type": task, "name": "Counting"},
        "dataset": {
            "type": f"{benchmark.publisher}/{benchmark.slug}",
            "name": f"{benchmark.name} ({track.name})",
            "config": track.address,
            "split": "test",
            "revision": track.fingerprint,
        },
        "metrics": [
            {"type": metric, "value": metrics[metric], "name": name}
            for metric, name in (_PAINTING_METRICS if track.paints else _METRICS).items()
            if metrics[metric] is not None
        ],
        "source": {"name": f"Countboard ({eligibility.evidence_label(run)})", "url": base_url + run.path},
    }
    index = [{"name": run.model.name.partition("/")[2], "results": [result]}]
    return yaml.safe_dump({"model-index": index}, sort_keys=False, allow_unicode=True)
