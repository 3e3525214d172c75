"""Mounting REST routes."""

from fastapi import APIRouter, FastAPI

from app.web.errors import documented

PREFIX = "/api/v1"


def add_api(app: FastAPI, *routers: APIRouter) -> None:
    for router in routers:
        app.include_router(router, prefix=PREFIX, responses=documented(401, 403, 422, 429, 503))
