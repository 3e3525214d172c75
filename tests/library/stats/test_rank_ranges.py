import time

import numpy as np
import pytest
from scipy import stats

from countboard.stats.paired import compare, mcnemar_p
from countboard.stats.rank_ranges import rank_ranges
from countboard.stats.scenes import Z
from tests.support.designs import DESIGNS, scenes_of, simulate


def ranks(scores, scenes):
    return [(rank.rank, rank.best, rank.worst) for rank in rank_ranges(np.array(scores), scenes)]


def pair_by_pair(scores, p_value):
    runs, means = len(scores), scores.mean(axis=1)
    beats = np.zeros((runs, runs), dtype=bool)
    for i, j in np.argwhere(means[:, None] > means):
        beats[i, j] = p_value(scores[i], scores[j]) <= 0.05 / (runs - 1)
    places = stats.rankdata(-means, method="min")
    return list(zip(places, 1 + beats.sum(axis=0), runs - beats.sum(axis=1), strict=True))


@pytest.mark.parametrize("sizes", [[1] * 60, [5] * 40, [1, 2, 9] * 20])
def test_ranges_come_from_the_tests_that_compare_makes(sizes):
    rng = np.random.default_rng(0)
    scenes = rng.permutation(scenes_of(sizes))
    correct = rng.random((20, len(scenes))) < np.linspace(0.05, 0.95, 20)[:, None]
    assert ranks(correct, scenes) == pair_by_pair(correct, lambda a, b: compare(a, b, scenes).p_value)


def test_a_clean_sweep_counts_although_the_normal_tail_would_miss_it():
    correct = np.zeros((1000, 16), dtype=bool)
    correct[0] = True
    assert ranks(correct, np.arange(16))[:2] == [(1, 1, 1), (2, 2, 1000)]


def test_the_shortcuts_around_the_binomial_tail_never_change_a_verdict():
    trials, z = np.meshgrid(np.geomspace(1, 20_000, 200), np.linspace(0.01, 7, 200))
    possible = z <= np.sqrt(trials)
    trials, z = trials[possible], z[possible]
    p = mcnemar_p(z * np.sqrt(trials), trials, trials)
    assert np.all(p[z <= Z] > 0.05)
    assert np.all(p <= 2 * np.exp(-(z**2) / 2))


@pytest.mark.parametrize("per_scene", [1, 4])
def test_real_valued_scores_use_a_paired_t_test_on_scenes(per_scene):
    scores = np.random.default_rng(1).random((15, 30 * per_scene)) ** np.linspace(0.3, 3, 15)[:, None]

    def p_value(a, b):
        return stats.ttest_rel(a.reshape(30, -1).mean(axis=1), b.reshape(30, -1).mean(axis=1)).pvalue

    assert ranks(scores, scenes_of([per_scene] * 30)) == pair_by_pair(scores, p_value)


def test_ties_share_a_rank():
    right, wrong = [True] * 30, [False] * 30
    assert ranks([wrong, right, right], np.arange(30)) == [(3, 3, 3), (1, 1, 2), (1, 1, 2)]
    assert ranks([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1]], list("abc")) == [(1, 1, 2), (1, 1, 2)]


def test_tiny_boards_claim_nothing():
    assert ranks([], []) == []
    assert ranks([[True, False]], ["a", "b"]) == [(1, 1, 1)]
    assert ranks([[], []], []) == [(1, 1, 2), (1, 1, 2)]
    assert ranks([[0.9, 0.9], [0.1, 0.1]], ["a", "b"]) == [(1, 1, 2), (2, 1, 2)]
    assert ranks([[True] * 40, [False] * 40], ["a"] * 40) == [(1, 1, 2), (2, 1, 2)]


@pytest.mark.parametrize("kind", [bool, float])
@pytest.mark.parametrize("design", DESIGNS)
def test_equally_good_runs_are_rarely_told_apart(design, kind):
    rng, sizes = np.random.default_rng(2), DESIGNS[design]
    scenes = scenes_of(sizes).tolist()
    boards = (simulate(rng, sizes, 0.6, 0.5, 8).astype(kind) for _ in range(150))
    whole = [(best, worst) == (1, 8) for board in boards for _, best, worst in ranks(board, scenes)]
    print(f"\nrank coverage, {design}, {kind.__name__}: {np.mean(whole):.3f}")
    assert np.mean(whole) >= 0.93


def test_a_thousand_runs_are_ranked_within_a_second():
    rng = np.random.default_rng(3)
    correct = rng.random((1000, 491)) < rng.uniform(0.2, 0.9, (1000, 1))
    start = time.thread_time()
    assert len(rank_ranges(correct, np.arange(491))) == 1000
    assert time.thread_time() - start < 1
