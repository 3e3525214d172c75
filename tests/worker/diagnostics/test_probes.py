import numpy as np
import pytest

COUNTS = np.repeat(np.arange(1, 6), 20)
ALONE = np.arange(100)


@pytest.fixture
def probes():
    from worker.diagnostics import probes

    return probes


def noise(rows=100, width=20):
    return np.random.default_rng(1).normal(size=(rows, width))


def accuracies(probes, states, counts, scenes):
    predicted, controls = probes.predict_held_out(states, counts, probes.deal_folds(scenes, counts))
    return (predicted == counts).mean(), (controls == counts).mean()


def test_a_planted_count_is_found_and_its_control_is_not(probes):
    states = noise() + 5 * np.outer(COUNTS, noise(1)[0]) + 500
    found, control = accuracies(probes, states, COUNTS, ALONE)
    assert found > 0.9
    assert control < 0.33


def test_nothing_is_found_in_noise(probes):
    assert max(accuracies(probes, noise(width=256), COUNTS, ALONE)) < 0.33


def test_a_probe_cannot_score_by_remembering_scenes(probes):
    states, counts = np.repeat(noise(width=256), 4, axis=0), np.repeat(COUNTS, 4)
    assert accuracies(probes, states, counts, np.arange(400))[0] > 0.9
    assert accuracies(probes, states, counts, np.repeat(ALONE, 4))[0] < 0.33


def test_every_fold_gets_every_count(probes):
    folds = probes.deal_folds(ALONE, COUNTS)
    assert [np.bincount(COUNTS[folds == fold])[1:].tolist() for fold in range(5)] == [[4] * 5] * 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("counts", [np.arange(40), np.array([3] * 39 + [7])], ids=["all rare", "one rare"])
def test_a_count_that_occurs_once_is_never_predicted_for_itself(probes, counts):
    predicted, _ = probes.predict_held_out(noise(40), counts, probes.deal_folds(np.arange(40), counts))
    assert predicted[-1] != counts[-1]


@pytest.mark.parametrize("sign", [1, -1])
def test_components_tell_a_logarithmic_code_from_a_linear_one(probes, sign):
    counts = np.repeat([1, 2, 4, 9, 20, 45, 100], 6)

    def analysed(code):
        return probes.components(
            sign * np.outer(code, noise(1)[0]) + noise(42) / 100, counts, with_points=True
        )

    linear, logarithmic = analysed(counts), analysed(np.log(counts))
    assert linear.linear_r2 > 0.99 > 0.8 > linear.logarithmic_r2
    assert logarithmic.logarithmic_r2 > 0.99 > 0.8 > logarithmic.linear_r2
    assert min(linear.spearman, logarithmic.spearman) > 0.98
    assert max(linear.points)[2] == 100


def test_constant_states_and_counts_of_zero_give_no_nan(probes):
    counts = np.array([0, 1] * 10)
    assert probes.components(np.ones((20, 8)), counts, with_points=True) is None
    found = probes.components(noise(20), counts, with_points=False)
    assert (found.linear_r2, found.logarithmic_r2, found.points) == (None, None, [])
