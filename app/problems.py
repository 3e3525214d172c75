"""Errors that a user can mend. The API sends them as problem details, and the CLI prints them."""

import difflib
from collections.abc import Iterable, Mapping


class Problem(Exception):
    status = 400

    def __init__(
        self, detail: str, *, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.field = field
        self.headers = headers or {}


class Unauthenticated(Problem):
    status = 401

    def __init__(self, detail: str) -> None:
        super().__init__(detail, headers={"WWW-Authenticate": "Bearer"})


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class Unavailable(Problem):
    status = 503


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests what `word` was meant to be."""
    choices = sorted(known)
    if close := difflib.get_close_matches(word.lower()[:200], choices, n=1, cutoff=0.5):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices[:30])}." if choices else "There are none."
