"""Scoring replies into answers, and reading them back."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Select, select

from app.database import Document, storable
from app.runs.tables import Answer, Run
from app.tracks.tables import StoredItem
from countboard.items import Item, Outcome
from countboard.limits import MAX_REPLY_CHARACTERS
from countboard.scoring import score_reply


def scored(
    position: int,
    item: Item,
    reply: str,
    *,
    cut_off: bool = False,
    details: Mapping[str, Any] | None = None,
    reuse_key: str | None = None,
) -> Document:
    """The columns of an answer, but for its run. What is scored is exactly what is stored."""
    cut_off = cut_off or len(reply) > MAX_REPLY_CHARACTERS
    reply = storable(reply[:MAX_REPLY_CHARACTERS])
    score = score_reply(item, reply, cut_off=cut_off)
    start, end = score.span or (None, None)
    return {
        "position": position,
        "reply": reply,
        "cut_off": cut_off,
        "count": score.count,
        "span_start": start,
        "span_end": end,
        "rule": score.rule,
        "outcome": score.outcome.value,
        "details": dict(details) if details else None,
        "reuse_key": reuse_key,
    }


def scored_again(answer: Answer, position: int, item: Item) -> Document:
    return scored(
        position,
        item,
        answer.reply,
        cut_off=answer.cut_off,
        details=answer.details,
        reuse_key=answer.reuse_key,
    )


def with_items(
    run: Run,
    *,
    outcome: Outcome | None = None,
    true_count: int | None = None,
    factors: Mapping[str, str] | None = None,
) -> Select[Answer, StoredItem]:
    """A run's answers in item order. Before showing them, call `tracks.require_open`."""
    same_item = (StoredItem.track_id == run.track_id) & (StoredItem.position == Answer.position)
    query = select(Answer, StoredItem).join(StoredItem, same_item).where(Answer.run_id == run.id)
    if outcome is not None:
        query = query.where(Answer.outcome == outcome)
    if true_count is not None:
        query = query.where(StoredItem.count == true_count)
    for name, level in (factors or {}).items():
        query = query.where(StoredItem.factors[storable(name)].as_string() == storable(level))
    return query.order_by(Answer.position)
