import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from countboard.stats.intervals import mean_interval
from tests.support.designs import DESIGNS, scenes_of, simulate


@pytest.mark.parametrize(("k", "n"), [(9, 24), (0, 1), (1, 1), (1, 2), (0, 30), (30, 30), (400, 491)])
def test_items_in_scenes_of_their_own_get_wilsons_interval(k, n):
    interval = mean_interval(np.arange(n) < k, np.arange(n))
    assert interval == pytest.approx(proportion_confint(k, n, method="wilson"))


@pytest.mark.parametrize(("right", "scenes"), [(0, 10), (4, 10), (10, 10), (1, 1), (0, 2)])
def test_copies_of_an_answer_add_no_certainty(right, scenes):
    codes = scenes_of([25] * scenes)
    expected = proportion_confint(right, scenes, method="wilson")
    assert mean_interval(codes < right, codes) == pytest.approx(expected)


def test_a_clustered_interval_is_never_narrower_than_wilsons():
    rng = np.random.default_rng(0)
    for _ in range(200):
        items = int(rng.integers(1, 60))
        right = rng.random(items) < rng.random()
        low, high = mean_interval(right, rng.integers(0, rng.integers(1, 30), items))
        plain_low, plain_high = proportion_confint(right.sum(), items, method="wilson")
        assert 0 <= low <= plain_low + 1e-12
        assert plain_high - 1e-12 <= high <= 1


def test_one_mistake_does_not_make_a_perfect_run_look_more_certain():
    codes = scenes_of([25] * 50)
    perfect, _ = mean_interval(np.ones(1250), codes)
    nearly, _ = mean_interval(np.arange(1250) > 0, codes)
    assert nearly == pytest.approx(perfect, abs=0.01)


def test_many_scenes_give_the_cluster_robust_interval():
    rng = np.random.default_rng(1)
    sizes = rng.integers(1, 20, 500).tolist()
    right, codes = simulate(rng, sizes, 0.6, 0.4, 1)[0], scenes_of(sizes)
    fit = sm.OLS(right.astype(float), np.ones(len(right))).fit(cov_type="cluster", cov_kwds={"groups": codes})
    assert mean_interval(right, codes) == pytest.approx(fit.conf_int()[0], abs=0.001)


def test_many_real_valued_scores_give_the_t_interval():
    scores = np.random.default_rng(2).beta(5, 2, 2000)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert mean_interval(scores, np.arange(2000)) == pytest.approx(tuple(expected), abs=1e-4)


def test_constant_scores_still_get_a_width_and_no_scores_get_no_interval():
    low, high = mean_interval([0.5] * 4, list("abcd"))
    assert 0 < low < 0.3 < 0.7 < high < 1
    assert mean_interval([], []) is None


@pytest.mark.parametrize("score", [float("nan"), -0.1, 1.5])
def test_a_score_outside_zero_to_one_is_refused(score):
    with pytest.raises(ValueError, match="from 0 to 1"):
        mean_interval([score], ["a"])


@pytest.mark.parametrize("correlation", [0, 0.8])
@pytest.mark.parametrize("design", DESIGNS)
def test_an_accuracy_interval_covers_the_truth(design, correlation):
    rng, sizes = np.random.default_rng(3), DESIGNS[design]
    scenes = scenes_of(sizes).tolist()
    covered = []
    for accuracy in (0.5, 0.9, 0.98):
        intervals = (mean_interval(run, scenes) for run in simulate(rng, sizes, accuracy, correlation, 300))
        covered += [low <= accuracy <= high for low, high in intervals]
    print(f"\naccuracy coverage, {design}, correlation {correlation}: {np.mean(covered):.3f}")
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("scenes", [10, 100])
def test_the_interval_of_a_skewed_clustered_score_covers_the_truth(scenes):
    rng, codes = np.random.default_rng(4), scenes_of([4] * scenes)
    runs = rng.beta(0.5, 2, (500, scenes))[:, codes] * rng.uniform(0.8, 1, (500, len(codes)))
    assert np.mean([low <= 0.18 <= high for low, high in (mean_interval(run, codes) for run in runs)]) >= 0.93
