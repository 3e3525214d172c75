"""The curl and CLI commands that do what each of the submit page's forms does."""

import json
from dataclasses import dataclass
from shlex import quote

from app.pages.commands import GENERATOR
from app.tracks.tables import Track

_HUB_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
_OWN_MODEL = "my-lab/my-model"
_AUTHORIZATION = '-H "Authorization: Bearer $COUNTBOARD_TOKEN"'
_KEY = "$API_KEY"


@dataclass(frozen=True)
class Commands:
    curl: str
    cli: str


def for_hub(track: Track, base_url: str) -> Commands:
    return _for_run(track, base_url, GENERATOR if track.paints else _HUB_MODEL, {})


def for_endpoint(track: Track, base_url: str) -> Commands:
    backend = {"base_url": "https://api.example.com/v1", "model": "their-name", "api_key": _KEY}
    return _for_run(track, base_url, _OWN_MODEL, {"kind": "openai"} | backend)


def for_upload(track: Track, base_url: str) -> Commands:
    slug, file = track.benchmark.slug, "images.zip" if track.paints else "replies.csv"
    route = "/api/v1/uploads" + ("?images=true" if track.paints else "")
    curl = _continued(
        f"curl {quote(base_url + route)}",
        _AUTHORIZATION,
        f"-F file=@{file} -F model={_OWN_MODEL}",
        f"-F benchmark={slug} -F track={track.name}",
    )
    cli = _continued(
        f"countboard upload {file} --model {_OWN_MODEL}",
        f"--benchmark {slug} --track {track.name}",
        f"--server {quote(base_url)}",
    )
    return Commands(curl, cli)


def _for_run(track: Track, base_url: str, model: str, backend: dict[str, str]) -> Commands:
    body = {"benchmark": track.benchmark.slug, "track": track.name, "model": model}
    curl = _continued(
        f"curl {quote(base_url + '/api/v1/runs')}",
        _AUTHORIZATION,
        "-H 'Content-Type: application/json'",
        f"-d {_json_argument({**body, 'backend': backend} if backend else body)}",
    )
    cli = _continued(
        f"countboard eval {model}",
        f"{track.benchmark.slug} --track {track.name}",
        *([f"--backend {_json_argument(backend)}"] if backend else []),
        f"--server {quote(base_url)}",
    )
    return Commands(curl, cli)


def _json_argument(value: object) -> str:
    """JSON in single quotes, which open for the shell to fill in the key."""
    return quote(json.dumps(value)).replace(_KEY, f"'\"{_KEY}\"'")


def _continued(*lines: str) -> str:
    return " \\\n  ".join(lines)
