"""Answering 304 to a browser that already has a page."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REPEATED = {b"etag", b"cache-control", b"vary", b"content-security-policy", b"set-cookie"}


class NotModified:
    """For pages alone: their ETag is a hash of the body, while the API's may be an edit's version."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reading = scope["type"] == "http" and scope["method"] == "GET"
        known = Headers(scope=scope).get("if-none-match") if reading else None
        if not known:
            return await self.app(scope, receive, send)
        tags = {tag.strip().removeprefix("W/") for tag in known.split(",")}
        unchanged = False

        async def unless_known(message: Message) -> None:
            nonlocal unchanged
            if message["type"] == "http.response.start" and message["status"] == 200:
                headers = Headers(raw=message["headers"])
                tag = headers.get("etag", "").removeprefix("W/")
                unchanged = bool(tag) and tag in tags and "text/html" in headers.get("content-type", "")
                if unchanged:
                    kept = [pair for pair in headers.raw if pair[0] in _REPEATED]
                    await send({"type": "http.response.start", "status": 304, "headers": kept})
                    await send({"type": "http.response.body", "body": b""})
            if not unchanged:
                await send(message)

        return await self.app(scope, receive, unless_known)
