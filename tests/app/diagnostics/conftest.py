import pytest

from tests.support.sites import import_counts
from tests.support.tiny_models import save_tiny_model


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.fixture(scope="session")
def tiny_llava(tmp_path_factory):
    return save_tiny_model("llava", tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def submit(client, db, hub, alice, tmp_path):
    """Queue a model of the stand-in Hub on eight items, and return the run."""
    hub.add_model("acme/counter", parameters=1000)
    import_counts(db, tmp_path / "set", [1, 2, 4, 5, 0, 2, 4, 8])

    def post(headers=alice, **changes):
        body = {"benchmark": "things", "model": "acme/counter"} | changes
        return client.post("/api/v1/runs", json=body, headers=headers).raise_for_status().json()

    return post
