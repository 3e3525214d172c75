import pytest


@pytest.fixture
def dialect():
    """Tests of what the two databases do differently parametrize this."""
    return "sqlite"


@pytest.fixture
def client(client):
    client.follow_redirects = False
    return client
