import time

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from countboard.stats.anova import three_way_anova

CONDITIONS, CATEGORIES = np.tile(np.repeat(list("abcd"), 3), 10), np.tile(list("xyz"), 40)


def board(keep):
    conditions, categories = CONDITIONS[keep], CATEGORIES[keep]
    chance = 0.2 + np.array([[0], [0.2], [0.4]]) * (conditions < "c") + 0.3 * (categories == "x")
    correct = np.random.default_rng(0).random(chance.shape) < chance
    frame = pd.DataFrame(
        {
            "right": correct.ravel().astype(float),
            "model": np.repeat(list("mno"), len(conditions)),
            "condition": np.tile(conditions, 3),
            "category": np.tile(categories, 3),
        }
    )
    return three_way_anova(correct, conditions, categories), frame


@pytest.mark.parametrize("dropped", [0, 0.3])
def test_every_term_matches_a_type_two_table(dropped):
    effects, frame = board(np.random.default_rng(1).random(120) >= dropped)
    expected = anova_lm(ols("right ~ model * condition * category", frame).fit(), typ=2)
    error = expected.sum_sq["Residual"] / expected.df["Residual"]
    assert len(effects) == 7
    for effect in effects:
        row = expected.loc[effect.term.replace(" × ", ":")]
        omega = (row.sum_sq - row.df * error) / (row.sum_sq + (len(frame) - row.df) * error)
        assert (effect.df, effect.residual_df) == (row.df, expected.df["Residual"])
        assert (effect.f, effect.p_value) == pytest.approx((row.F, row["PR(>F)"]))
        assert effect.partial_omega_squared == pytest.approx(max(0, omega))


@pytest.mark.filterwarnings("ignore:.*(rank|singular).*")
def test_an_empty_cell_costs_the_interaction_a_degree_of_freedom():
    effects, frame = board((CONDITIONS != "a") | (CATEGORIES != "x"))
    full = ols("right ~ model * condition * category", frame).fit()
    without = ols("right ~ (model + condition + category) ** 2", frame).fit()
    assert (effects[-1].f, effects[-1].p_value, effects[-1].df) == pytest.approx(full.compare_f_test(without))
    assert effects[-1].df == 10


def test_a_factor_with_one_level_is_left_out():
    effects, _ = board(CATEGORIES == "x")
    assert [effect.term for effect in effects] == ["model", "condition", "model × condition"]


def test_fewer_than_two_models_give_no_table():
    assert three_way_anova(np.ones((1, 120), dtype=bool), CONDITIONS, CATEGORIES) == []
    assert three_way_anova(np.ones((2, 0), dtype=bool), [], []) == []


def test_without_variation_inside_cells_f_is_undefined():
    effects = three_way_anova(np.array([[True] * 120, [False] * 120]), CONDITIONS, CATEGORIES)
    assert {(effect.f, effect.p_value) for effect in effects} == {(None, None)}
    assert [effect.partial_omega_squared for effect in effects] == [1] + [None] * 6


def test_a_hundred_models_on_a_full_track_take_under_a_second():
    correct = np.random.default_rng(2).random((100, 10_800)) < 0.5
    start = time.thread_time()
    assert len(three_way_anova(correct, np.tile(CONDITIONS, 90), np.tile(CATEGORIES, 90))) == 7
    assert time.thread_time() - start < 1
