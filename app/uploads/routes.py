from fastapi import FastAPI

from app.uploads import api
from app.web.api import add_api


def install(app: FastAPI) -> None:
    add_api(app, api.router)
