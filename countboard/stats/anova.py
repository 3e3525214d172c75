"""How much of the variation in correctness comes from the model, the condition and the category."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from countboard.stats.results import Result
from countboard.stats.scenes import Codes, Floats, Labels, encode, group_totals

_ROUNDING = 1e-9
"""A sum of squares below this is the rounding error of a least-squares fit."""


class Effect(Result):
    term: str
    """`model`, `condition`, `category`, or an interaction such as `model × condition`."""
    df: int
    residual_df: int
    f: float | None
    """None, like the p value, when nothing varies within the cells."""
    p_value: float | None
    partial_omega_squared: float | None


def three_way_anova(correct: NDArray[Any], conditions: Labels, categories: Labels) -> list[Effect]:
    """Type II ANOVA of a (models, items) boolean array. A term without degrees of freedom is left out."""
    models = len(correct)
    if models < 2:
        return []
    if correct.ndim != 2:
        raise ValueError(f"Expected an array of shape (models, items), not {correct.shape}.")
    items = correct.shape[1]
    condition, category = encode(conditions, items), encode(categories, items)
    if items == 0:
        return []
    _, first, cell = np.unique(condition * items + category, return_index=True, return_inverse=True)
    sizes = np.bincount(cell)
    means = group_totals(correct.astype(bool), cell) / sizes
    residual_squares = float((sizes * means * (1 - means)).sum())
    residual_df = models * (items - len(sizes))

    # Every model answers every item, so the model is orthogonal to the other factors even when cells are
    # unequal. The terms without it come from the average model, the others from the departures from that.
    average = means.mean(axis=0, keepdims=True)
    departures = means - average
    terms = {"model": (float(((departures @ sizes) ** 2).sum()) / items, models - 1)}
    for term, (squares, df) in _two_way(average, sizes, condition[first], category[first]).items():
        terms[term] = (squares * models, df)
    for term, (squares, df) in _two_way(departures, sizes, condition[first], category[first]).items():
        terms[f"model × {term}"] = (squares, df * (models - 1))
    return [
        _effect(term, squares, df, residual_squares, residual_df, models * items)
        for term, (squares, df) in terms.items()
        if df > 0
    ]


def _two_way(means: Floats, sizes: Codes, condition: Codes, category: Codes) -> dict[str, tuple[float, int]]:
    """Each term's sum of squares, over all rows of cell means, and its degrees of freedom in one row."""
    weights = np.sqrt(sizes)[:, None]
    target = weights * means.T

    def fit(*factors: Codes) -> tuple[float, int]:
        design = weights * np.hstack([np.eye(codes.max() + 1)[codes] for codes in factors])
        solution, _, rank, _ = np.linalg.lstsq(design, target, rcond=1e-10)
        return float(((target - design @ solution) ** 2).sum()), int(rank)

    additive_error, additive_rank = fit(condition, category)
    condition_error, condition_rank = fit(condition)
    category_error, category_rank = fit(category)
    return {
        "condition": (category_error - additive_error, additive_rank - category_rank),
        "category": (condition_error - additive_error, additive_rank - condition_rank),
        "condition × category": (additive_error, len(sizes) - additive_rank),
    }


def _effect(
    term: str, squares: float, df: int, residual_squares: float, residual_df: int, answers: int
) -> Effect:
    from scipy.special import fdtrc

    squares = squares if squares > _ROUNDING else 0.0
    f = p_value = omega = None
    if residual_squares > 0:
        f = (squares / df) / (residual_squares / residual_df)
        p_value = float(fdtrc(df, residual_df, f))
        excess = max(0.0, df * (f - 1))
        omega = excess / (excess + answers)
    elif residual_df > 0 and squares > 0:
        omega = 1.0
    return Effect(
        term=term, df=df, residual_df=residual_df, f=f, p_value=p_value, partial_omega_squared=omega
    )
