"""Refusing an oversized request before it is read."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.errors import problem_response
from countboard.limits import MAX_JSON_BODY_BYTES, MAX_UPLOAD_BYTES, MB


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in {"GET", "HEAD"}:
            return await self.app(scope, receive, send)
        request = Request(scope)
        upload = request.headers.get("content-type", "").startswith("multipart/form-data")
        limit = MAX_UPLOAD_BYTES if upload else MAX_JSON_BODY_BYTES
        refusal = f"The request is larger than the limit of {limit // MB} MB."
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            return await problem_response(request, 413, refusal)(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, refusal)
            return message

        return await self.app(scope, counted, send)
