"""Turn one reply into one outcome."""

from dataclasses import dataclass

from countboard.items import Item, Outcome
from countboard.reader import read_count, read_cut_off


@dataclass(frozen=True, slots=True)
class Score:
    count: int | None
    span: tuple[int, int] | None
    rule: str
    outcome: Outcome


def score_reply(item: Item, reply: str, *, cut_off: bool = False) -> Score:
    """Score a reply. `cut_off` says that the token budget ended it, not the model."""
    read = read_cut_off if cut_off else read_count
    reading = read(reply, item.prompt, item.object)
    if reading.count is None:
        outcome = Outcome.TRUNCATED if cut_off else Outcome.UNREAD
    else:
        outcome = Outcome.CORRECT if reading.count == item.count else Outcome.MISCOUNTED
    return Score(reading.count, reading.span, reading.rule, outcome)
