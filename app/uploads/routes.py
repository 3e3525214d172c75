from fastapi import FastAPI

from app.uploads import api, page
from app.web.api import add_api


def install(app: FastAPI) -> None:
    add_api(app, api.router)
    app.include_router(page.router)
