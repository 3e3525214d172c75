import pytest

from tests.support.scored_runs import COUNTS
from tests.support.sites import import_counts


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.fixture
def things(db, tmp_path):
    return import_counts(db, tmp_path / "things", COUNTS)
