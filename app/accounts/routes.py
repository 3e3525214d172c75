from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import account_pages, api, sign_in, sign_in_pages
from app.accounts.rate_limits import RateLimits
from app.web.api import add_api


def install(app: FastAPI) -> None:
    """Add this feature's routes and middleware."""
    add_api(app, api.router)
    app.include_router(sign_in_pages.router)
    app.include_router(account_pages.router)
    app.add_middleware(RateLimits)

    @app.exception_handler(sign_in.SignInRequired)
    def to_sign_in(request: Request, _: sign_in.SignInRequired) -> Response:
        return RedirectResponse(sign_in.page_for(request), 303)
