from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import sign_in


def install(app: FastAPI) -> None:
    """Add this feature's routes and middleware."""

    @app.exception_handler(sign_in.SignInRequired)
    def to_sign_in(request: Request, _: sign_in.SignInRequired) -> Response:
        return RedirectResponse(sign_in.page_for(request), 303)
