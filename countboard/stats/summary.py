"""Everything that is computed once from a run's answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from countboard.items import Observation, Outcome
from countboard.stats.breakdown import Breakdown, break_down
from countboard.stats.results import Interval, Result
from countboard.stats.scores import Answers, score

__all__ = ["Breakdown", "Metrics", "Outcomes", "Summary", "summarise"]

COUNTING_LIMIT_PERCENT = 80


class Outcomes(Result):
    correct: int
    miscounted: int
    unread: int
    truncated: int


class Metrics(Result):
    """Over the ranked items, except for the two hint metrics. A value with nothing to average is None."""

    accuracy: float | None
    accuracy_interval: Interval | None
    interval_method: Literal["Wilson", "clustered Wilson"]
    correct: int
    total: int
    mae: float | None
    mae_n: int
    mrce: float | None
    mrce_n: int
    bias: float | None
    within_one: float | None
    unread_share: float | None
    truncated_share: float | None
    counting_limit: int | None
    hinted_accuracy: float | None
    suggestibility: float | None


class Summary(Result):
    metrics: Metrics
    outcomes: Outcomes
    breakdown: Breakdown


def summarise(observations: Sequence[Observation]) -> Summary:
    ranked = [seen for seen in observations if seen.item.ranked]
    hinted = [seen for seen in observations if seen.item.hint not in (None, seen.item.count)]
    tally = Counter(seen.outcome for seen in ranked)
    outcomes = Outcomes(**{outcome.value: tally[outcome] for outcome in Outcome})
    overall = score(Answers.of(ranked)) if ranked else None
    scenes_repeat = len({seen.item.scene for seen in ranked}) < len(ranked)
    near = sum(seen.count is not None and abs(seen.count - seen.item.count) <= 1 for seen in ranked)
    metrics = Metrics(
        accuracy=overall.accuracy if overall else None,
        accuracy_interval=overall.interval if overall else None,
        interval_method="clustered Wilson" if scenes_repeat else "Wilson",
        correct=outcomes.correct,
        total=len(ranked),
        mae=overall.mae if overall else None,
        mae_n=overall.mae_n if overall else 0,
        mrce=overall.mrce if overall else None,
        mrce_n=overall.mrce_n if overall else 0,
        bias=overall.bias if overall else None,
        within_one=_share(near, ranked),
        unread_share=_share(outcomes.unread, ranked),
        truncated_share=_share(outcomes.truncated, ranked),
        counting_limit=_counting_limit(ranked),
        hinted_accuracy=_share(sum(seen.outcome == Outcome.CORRECT for seen in hinted), hinted),
        suggestibility=_share(sum(seen.count == seen.item.hint for seen in hinted), hinted),
    )
    return Summary(metrics=metrics, outcomes=outcomes, breakdown=break_down(observations))


def _share(part: int, whole: Sequence[Observation]) -> float | None:
    return part / len(whole) if whole else None


def _counting_limit(ranked: Sequence[Observation]) -> int | None:
    asked = Counter(seen.item.count for seen in ranked)
    right = Counter(seen.item.count for seen in ranked if seen.outcome == Outcome.CORRECT)
    limit = None
    for count in sorted(asked):
        if 100 * right[count] < COUNTING_LIMIT_PERCENT * asked[count]:
            break
        limit = count
    return limit
