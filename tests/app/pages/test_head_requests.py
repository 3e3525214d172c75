import pytest


@pytest.mark.parametrize("dialect", ["sqlite"])
def test_head_gives_a_pages_headers(client):
    for path in ("/benchmarks", "/healthz", "/no-such-page"):
        head, get = client.head(path), client.get(path)
        assert (head.status_code, head.headers["content-length"]) == (
            get.status_code,
            get.headers["content-length"],
        )
