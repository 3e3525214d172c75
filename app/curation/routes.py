from fastapi import FastAPI

from app.curation import api, report_page
from app.curation.admin import site
from app.web.api import add_api


def install(app: FastAPI) -> None:
    """Add this feature's routes and middleware."""
    add_api(app, api.router, api.member_router)
    app.include_router(report_page.router)
    site.install(app)
