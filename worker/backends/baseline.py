"""The baselines, which never look at the image."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from countboard.items import digest
from worker.backends.base import Backend, Query, Reply, Setup


@dataclass(frozen=True)
class Guesser:
    """Answers each item with one of its choices, picked by a hash, so a resumed run picks the same."""

    choices: Sequence[int]

    def provenance(self) -> Mapping[str, Any]:
        return {"device": "cpu", "dtype": None, "choices": list(self.choices)}

    def answer(self, queries: Sequence[Query]) -> Generator[Reply, None, None]:
        for query in queries:
            pick = int(digest([query.image_key, query.prompt]), 16) % len(self.choices)
            yield Reply(position=query.position, text=str(self.choices[pick]))

    def close(self) -> None:
        """There is nothing to free."""


def load(setup: Setup) -> Backend:
    counts = sorted(setup.label_counts)
    if setup.model == "baseline/random":
        return Guesser(counts)
    return Guesser([max(counts, key=setup.label_counts.__getitem__)])
