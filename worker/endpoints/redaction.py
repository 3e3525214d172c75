"""Remove an API key from whatever a server sends back."""

import re
from collections.abc import Iterator
from urllib.parse import quote

REMOVED = "[key removed]"
_SHORTEST_SECRET = 8
_PIECE = 12
"""A server may echo a key cut short or escaped, so any run of this many of its characters goes."""
_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]+\*{3,}[\w-]*")


class Redactor:
    def __init__(self, key: str | None) -> None:
        self._key = key or ""
        self._width = min(_PIECE, len(self._key))
        forms = {self._key, quote(self._key, safe=""), self._key.replace("/", r"\/")}
        self._pieces = {piece for form in forms for piece in self._windows(form)}

    def reply(self, text: str) -> str:
        """The text without the key, and otherwise untouched."""
        if not self._key:
            return text
        if len(self._key) < _SHORTEST_SECRET:
            # A local server's placeholder, such as "none" or "1", may also be the model's answer.
            return text.replace(f"Bearer {self._key}", f"Bearer {REMOVED}")
        kept: list[str] = []
        end = -1
        for start, window in enumerate(self._windows(text)):
            if window in self._pieces:
                if start > end:
                    kept += [text[max(end, 0) : start], REMOVED]
                end = start + self._width
        return "".join(kept) + text[max(end, 0) :]

    def message(self, text: str, limit: int = 300) -> str:
        """One short, printable line without the key."""
        line = "".join(filter(str.isprintable, " ".join(text[: 20 * limit].split())))
        line = _MASKED_KEY.sub(REMOVED, self.reply(line))
        if 0 < len(self._key) < _SHORTEST_SECRET:
            line = re.sub(rf"(?<![\w.:/]){re.escape(self._key)}(?!\w)", REMOVED, line)
        return line[:limit]

    def _windows(self, text: str) -> Iterator[str]:
        return (text[start : start + self._width] for start in range(len(text) - self._width + 1))
