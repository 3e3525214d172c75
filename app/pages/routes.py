from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from app.pages.rendering import STATIC


def install(app: FastAPI) -> None:
    """Add this feature's routes and middleware."""
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
