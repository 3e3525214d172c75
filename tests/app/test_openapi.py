"""Requests that Schemathesis makes from the OpenAPI document, sent as an admin."""

import socket

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode

from tests.support.scored_runs import COUNTS, evaluated
from tests.support.sites import import_counts

EXAMPLES = 3
"""For each operation, of valid requests and again of invalid ones."""


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.fixture
def only_the_hub(site, hub, monkeypatch):
    """No generated host is looked up or contacted. No worker runs either, so no queued run is served."""
    site(allowed_endpoint_hosts="")
    real_lookup, real_connect = socket.getaddrinfo, socket.socket.connect
    address = ("127.0.0.1", hub.port)

    def look_up(host, port, *arguments, **options):
        if (host, port) != address:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real_lookup(host, port, *arguments, **options)

    def connect(self, target):
        assert target == address, f"a request led to a connection to {target}"
        real_connect(self, target)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket.socket, "connect", connect)


def cases(operation, mode):
    """The same at every run. Hypothesis starts with the simplest request, which says little."""
    drawn = []

    @seed(1)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def draw(case):
        drawn.append(case)

    draw()
    return drawn


def aim(case, known):
    """Name things that exist, so that the request gets past the first 404."""
    for values in (case.path_parameters, case.query):
        values.update({name: known[name] for name in values.keys() & known.keys()})
    if isinstance(case.body, dict) and "benchmark" in case.body:
        case.body |= {"benchmark": known["slug"]} | (
            {"track": known["track"]} if "track" in case.body else {}
        )


def test_no_request_gets_a_500_or_an_undocumented_status(
    only_the_hub, client, application, db, alice, admin, tmp_path
):
    track = import_counts(db, tmp_path / "things", COUNTS)
    run = evaluated(client, alice)["id"]
    known = {"track": "test", "run_id": run, "a": run, "b": run, "user_name": "alice", "score_id": 1}
    known |= {"organization": "baseline", "name": "random", "entry_id": 1, "token_id": 99}
    document = client.get("/openapi.json").json()
    schema = schemathesis.openapi.from_dict(document)
    schema.app = application
    faults, statuses = [], []
    # Reads go first, while the site is as it was filled.
    operations = sorted(
        (found.ok() for found in schema.get_all_operations()), key=lambda op: op.method != "get"
    )
    for operation in operations:
        documented = document["paths"][operation.path][operation.method]
        takes_input = "requestBody" in documented or any(
            parameter["in"] == "query" for parameter in documented.get("parameters", [])
        )
        for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
            for index, case in enumerate(cases(operation, mode)):
                db.refresh(track.benchmark)
                if index != 1:
                    aim(case, known | {"slug": track.benchmark.slug})
                status = send(case, admin)
                statuses.append(status)
                if status == 500 or str(status) not in documented["responses"]:
                    faults.append(f"{status} from {case.as_curl_command()}")
    assert faults == []
    assert statuses.count(200) > len(operations) / 2


def send(case, headers):
    return case.call(base_url="http://testserver", headers=headers).status_code
