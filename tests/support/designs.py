"""Simulated tracks and runs whose true accuracy is known."""

import numpy as np

from countboard.items import Item, Observation, Outcome

DESIGNS = {
    "100 x 1": [1] * 100,
    "200 x 18": [18] * 200,
    "50 x 25": [25] * 50,
    "10 x 5": [5] * 10,
    "unequal": [1] * 30 + [5] * 5 + [40],
}
"""The number of items in each scene."""


def scenes_of(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def simulate(rng, sizes, accuracy, correlation, runs):
    """Independent runs, as (runs, items), whose answers within a scene have this correlation."""
    chance = np.full((runs, len(sizes)), accuracy)
    if correlation:
        spread = 1 / correlation - 1
        chance = rng.beta(accuracy * spread, (1 - accuracy) * spread, chance.shape)
    return rng.random((runs, sum(sizes))) < np.repeat(chance, sizes, axis=1)


def observe(true, predicted, scene, *, truncated=False, **fields):
    item = Item(id="item", question="?", prompt="?", image="image", count=true, scene=str(scene), **fields)
    if predicted is None:
        return Observation(item, None, Outcome.TRUNCATED if truncated else Outcome.UNREAD)
    return Observation(item, predicted, Outcome.CORRECT if predicted == true else Outcome.MISCOUNTED)
