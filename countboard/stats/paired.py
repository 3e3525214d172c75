"""Two runs on the same items: is one better?"""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from countboard.stats.results import Interval, Result
from countboard.stats.scenes import Floats, Labels, Z, effective_size, encode


class Comparison(Result):
    both: int
    only_a: int
    only_b: int
    neither: int
    difference: float | None
    """A's accuracy minus B's. None, like its interval, without items."""
    difference_interval: Interval | None
    p_value: float
    method: Literal["exact McNemar", "clustered McNemar"]


def compare(a: Sequence[bool] | NDArray[Any], b: Sequence[bool] | NDArray[Any], scenes: Labels) -> Comparison:
    """Compare two runs, given whether each was right on each item, in the same order."""
    if len(a) != len(b):
        raise ValueError(f"The runs have {len(a)} and {len(b)} items: compare them on the same items.")
    right_a, right_b = np.asarray(a, dtype=bool), np.asarray(b, dtype=bool)
    items = len(right_a)
    codes = encode(scenes, items)
    gaps = right_a.astype(np.float64) - right_b
    leads = np.bincount(codes, weights=gaps)
    only_a, only_b = int((gaps > 0).sum()), int((gaps < 0).sum())

    interval = None
    if items:
        size = effective_size(gaps, codes, float(gaps.var()) * items, prior=1)
        interval = _tango(only_a / items, only_b / items, size)
    return Comparison(
        both=int((right_a & right_b).sum()),
        only_a=only_a,
        only_b=only_b,
        neither=int((~right_a & ~right_b).sum()),
        difference=(only_a - only_b) / items if items else None,
        difference_interval=interval,
        p_value=float(mcnemar_p(leads.sum(), np.abs(leads).sum(), (leads**2).sum())),
        method="exact McNemar" if len(leads) == items else "clustered McNemar",
    )


def mcnemar_p(net: ArrayLike, absolute: ArrayLike, squared: ArrayLike) -> Floats:
    """Two-sided p values from the sums of the scenes' leads, of their sizes and of their squares.

    A scene's lead is A's right answers in it minus B's. Counting leads in units of their typical size
    gives a binomial with the right variance. Leads of one make it McNemar's exact test.
    """
    from scipy.special import betainc

    unit = np.maximum(squared, 1) / np.maximum(absolute, 1)
    wins = np.add(absolute, np.abs(net)) / (2 * unit)
    losses = np.subtract(absolute, np.abs(net)) / (2 * unit)
    return np.where(np.equal(net, 0), 1.0, np.minimum(1.0, 2 * betainc(wins, losses + 1, 0.5)))


def _tango(only_a: float, only_b: float, size: float) -> Interval:
    """Tango's score interval, from the shares of items that only one run got right."""
    observed = only_a - only_b

    def is_plausible(difference: float) -> bool:
        linear = difference * (2 - observed) - only_a - only_b
        root = math.sqrt(max(0.0, linear**2 + 8 * only_b * difference * (1 - difference)))
        likeliest_only_b = (root - linear) / 4
        variance = 2 * likeliest_only_b + difference * (1 - difference)
        return size * (observed - difference) ** 2 <= Z**2 * variance

    def edge(outside: float) -> float:
        inside = observed
        for _ in range(50):
            middle = (inside + outside) / 2
            if is_plausible(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return edge(-1.0), edge(1.0)
