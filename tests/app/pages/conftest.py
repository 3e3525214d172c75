import pytest

from tests.support import showcase
from tests.support.sites import import_counts


@pytest.fixture
def dialect():
    """Tests whose queries could differ between the databases parametrize this."""
    return "sqlite"


@pytest.fixture
def shown(db, tmp_path):
    return showcase.fill(db, tmp_path / "things")


@pytest.fixture
def things(db, tmp_path):
    """The showcase's imported track, without runs."""
    import_counts(db, tmp_path / "things", showcase.THINGS)
    return showcase.track_of(db, "things")
