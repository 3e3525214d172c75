"""Reading a catalogue's files."""

import csv
from pathlib import Path
from typing import Any

import yaml

from app.catalogue.entries import BenchmarkEntry, Catalogue, ModelEntry, ScoreEntry

SHIPPED = Path(__file__).parent / "data"


def _yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def read_catalogue(folder: Path = SHIPPED) -> Catalogue:
    with (folder / "reported-scores.csv").open(encoding="utf-8", newline="") as scores:
        return Catalogue(
            benchmarks=[BenchmarkEntry(**_yaml(path)) for path in sorted(folder.glob("benchmarks/*.yaml"))],
            models=[ModelEntry(**entry) for entry in _yaml(folder / "models.yaml")],
            scores=[ScoreEntry.model_validate(row) for row in csv.DictReader(scores)],
        )
