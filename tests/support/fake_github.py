"""A loopback stand-in for GitHub's OAuth flow, as strict as GitHub about secrets, codes and PKCE."""

import base64
import hashlib
import json
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.loopback_server import LoopbackServer, QuietHandler


class FakeGitHub(LoopbackServer):
    """`user` is who is signed in there, or None to decline. `broken` maps a path to (status, body)."""

    client_id = "a-client"
    client_secret = "a-client-secret"

    def __init__(self):
        self.user = {"id": 4001, "login": "Octocat"}
        self.broken = {}
        self.grants = {}
        self.tokens = {}
        super().__init__(_Handler)

    @property
    def settings(self):
        return {
            "github_url": self.url,
            "github_client_id": self.client_id,
            "github_client_secret": self.client_secret,
        }


class _Handler(QuietHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/login/oauth/authorize":
            return self.authorize(dict(parse_qsl(address.query)))
        user = self.server.tokens.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        if address.path != "/api/v3/user" or user is None:
            return self.answer(401, json.dumps({"message": "Bad credentials"}))
        return self.answer(200, json.dumps(user))

    def authorize(self, asked):
        outcome = {"error": "access_denied"}
        if self.server.user and asked["client_id"] == self.server.client_id:
            outcome = {"code": secrets.token_hex(8)}
            self.server.grants[outcome["code"]] = asked | {"user": self.server.user}
        back = f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
        self.send_head(302, {"Location": back}, 0)

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        outcome = self.exchange(sent)
        # GitHub answers an error with 200 too, and as a form unless it is asked for JSON.
        wants_json = "application/json" in self.headers.get("Accept", "")
        self.answer(200, json.dumps(outcome) if wants_json else urlencode(outcome))

    def exchange(self, sent):
        if (sent.get("client_id"), sent.get("client_secret")) != (
            self.server.client_id,
            self.server.client_secret,
        ):
            return {"error": "incorrect_client_credentials"}
        grant = self.server.grants.pop(sent.get("code"), None)
        digest = hashlib.sha256(sent.get("code_verifier", "").encode()).digest()
        if grant is None or grant["code_challenge"] != base64.urlsafe_b64encode(digest).decode().rstrip("="):
            return {"error": "bad_verification_code"}
        if sent.get("redirect_uri") != grant["redirect_uri"]:
            return {"error": "redirect_uri_mismatch"}
        token = secrets.token_hex(8)
        self.server.tokens[token] = grant["user"]
        return {"access_token": token, "token_type": "bearer", "scope": ""}

    def answer(self, status, text):
        status, text = self.server.broken.get(self.path, (status, text))
        self.send_head(status, {"Content-Type": "application/json"}, len(text.encode()))
        self.wfile.write(text.encode())
