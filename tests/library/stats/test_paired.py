import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar

from countboard.stats.paired import compare
from tests.support.designs import DESIGNS, scenes_of, simulate


def table(both, only_a, only_b, neither, copies=1):
    cells = np.array([both, only_a, only_b, neither]) * copies
    a, b = np.repeat([True, True, False, False], cells), np.repeat([True, False, True, False], cells)
    return compare(a, b, np.arange(len(a)) // copies)


@pytest.mark.parametrize(
    "cells", [(5, 9, 2, 8), (0, 1, 0, 0), (3, 4, 4, 3), (9, 0, 0, 0), (0, 0, 7, 0), (200, 90, 50, 151)]
)
def test_independent_items_get_mcnemars_exact_test(cells):
    result = table(*cells)
    assert (result.both, result.only_a, result.only_b, result.neither) == cells
    assert result.difference == pytest.approx((cells[1] - cells[2]) / sum(cells))
    assert result.p_value == pytest.approx(mcnemar(np.reshape(cells, (2, 2)), exact=True).pvalue)
    assert result.method == "exact McNemar"


@pytest.mark.parametrize("cells", [(5, 9, 2, 8), (20, 0, 0, 10), (4, 6, 0, 3), (200, 50, 90, 151)])
def test_the_interval_ends_where_the_score_test_starts_to_reject(cells):
    both, only_a, only_b, neither = cells
    for end in table(*cells).difference_interval:

        def deviance(q, end=end):
            return -only_a * np.log(q + end) - only_b * np.log(q) - (both + neither) * np.log(1 - 2 * q - end)

        bounds = (max(0, -end), (1 - end) / 2)
        q = optimize.minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-10}).x
        z = (only_a - only_b - sum(cells) * end) / np.sqrt(sum(cells) * (2 * q + end - end**2))
        assert abs(z) == pytest.approx(stats.norm.ppf(0.975), abs=1e-4)


def test_copies_of_an_answer_add_no_evidence():
    single, copied = table(5, 9, 2, 8), table(5, 9, 2, 8, copies=18)
    assert copied.method == "clustered McNemar"
    assert copied.p_value == pytest.approx(single.p_value)
    assert copied.difference_interval == pytest.approx(single.difference_interval)


def test_the_clustered_test_is_a_little_stricter_than_swapping_whole_scenes():
    rng, sizes = np.random.default_rng(0), [8] * 12
    codes = scenes_of(sizes)
    for a, b in zip(simulate(rng, sizes, 0.65, 0.2, 10), simulate(rng, sizes, 0.45, 0.2, 10), strict=True):
        leads = np.bincount(codes, a.astype(int) - b)
        exact = stats.permutation_test((leads,), np.sum, permutation_type="samples").pvalue
        assert exact <= compare(a, b, codes).p_value <= 4 * exact


def test_lists_and_arrays_agree_and_swapping_the_runs_mirrors_the_result():
    a, b, scenes = [True, True, True, False], [False, True, False, False], ["x", "x", "y", "z"]
    forward, backward = compare(a, b, scenes), compare(np.array(b), np.array(a), np.array(scenes))
    assert forward.p_value == backward.p_value
    assert forward.difference_interval == pytest.approx([-end for end in backward.difference_interval[::-1]])


def test_no_items_and_one_scene_prove_nothing():
    empty = compare([], [], [])
    assert (empty.difference, empty.difference_interval, empty.p_value) == (None, None, 1)
    single = compare([True] * 50, [False] * 50, ["scene"] * 50)
    assert single.p_value == 1
    assert single.difference_interval[0] < 0 < single.difference_interval[1] == 1


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="same items"):
        compare([True], [True, False], ["a"])
    with pytest.raises(ValueError, match="one label for each item"):
        compare([True], [True], ["a", "b"])


@pytest.mark.parametrize("correlation", [0, 0.8])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_test_keeps_its_size_and_the_interval_covers_the_truth(design, correlation):
    rng, sizes = np.random.default_rng(1), DESIGNS[design]
    scenes = scenes_of(sizes).tolist()
    first, equal, better = (simulate(rng, sizes, accuracy, correlation, 400) for accuracy in (0.6, 0.6, 0.9))
    size = np.mean([compare(a, b, scenes).p_value <= 0.05 for a, b in zip(first, equal, strict=True)])
    intervals = (compare(a, b, scenes).difference_interval for a, b in zip(better, first, strict=True))
    coverage = np.mean([low <= 0.3 <= high for low, high in intervals])
    print(f"\npaired size {size:.3f}, coverage {coverage:.3f}, {design}, correlation {correlation}")
    assert size <= 0.065
    assert coverage >= 0.925
