from typing import Annotated

import pytest
from fastapi import FastAPI, Form, UploadFile
from fastapi.testclient import TestClient

from app.web import errors
from app.web.dependencies import Member
from tests.support.sign_in import sign_in


def test_a_cookie_writes_only_with_its_own_sessions_token(client):
    earlier = sign_in(client, "alice")
    token = sign_in(client, "alice")
    for wrong in ({}, {"csrf_token": ""}, {"csrf_token": earlier}, {"csrf_token": "é"}):
        refused = client.post("/account/tokens", data={"name": "forged"} | wrong)
        assert (refused.status_code, "Reload the page" in refused.text) == (403, True)
    assert client.post("/api/v1/account/tokens", json={"name": "forged"}).status_code == 403
    client.post("/account/tokens", data={"name": "form", "csrf_token": token})
    client.post("/api/v1/account/tokens", json={"name": "header"}, headers={"X-CSRF-Token": token})
    assert [made["name"] for made in client.get("/api/v1/account/tokens").json()["items"]] == [
        "header",
        "form",
    ]


def test_a_bearer_token_outranks_the_cookie_and_needs_no_csrf_token(client, bob):
    sign_in(client, "alice")
    assert client.get("/api/v1/account", headers=bob).json()["name"] == "bob"
    assert client.post("/api/v1/account/tokens", json={"name": "x"}, headers=bob).status_code == 201


@pytest.mark.parametrize(
    ("header", "status"), [("Bearer made-up", 401), ("Bearer", 403), ("Basic eDp5", 403)]
)
def test_a_useless_authorization_header_does_not_switch_the_check_off(client, header, status):
    sign_in(client, "alice")
    sent = client.post("/api/v1/account/tokens", json={"name": "x"}, headers={"Authorization": header})
    assert sent.status_code == status


def test_the_check_leaves_a_multipart_form_whole_for_the_route(site):
    app = FastAPI()
    errors.install(app)

    @app.post("/")
    def receive(member: Member, file: UploadFile, note: Annotated[str, Form()]):
        return [member.name, len(file.file.read()), note]

    client = TestClient(app)
    token, files = sign_in(client, "alice"), {"file": ("a.bin", b"x" * 3_000_000)}
    assert client.post("/", files=files, data={"note": "n", "csrf_token": token}).json() == [
        "alice",
        3e6,
        "n",
    ]
    assert client.post("/", files=files, data={"note": "n"}).status_code == 403
    assert client.post("/", files=files | {"csrf_token": ("t", token)}, data={"note": "n"}).status_code == 403
