"""The account page: quotas, tokens and runs."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from app.accounts import service as accounts
from app.accounts.api import TokenId
from app.accounts.schemas import AccountView
from app.accounts.tables import User
from app.pages import run_copies
from app.pages.rendering import render
from app.problems import Conflict, Invalid
from app.runs.tables import Run
from app.web.dependencies import Database, Member

RUNS_PER_PAGE = 25

router = APIRouter(prefix="/account", include_in_schema=False)


@router.get("")
def account_page(
    request: Request, db: Database, member: Member, page: Annotated[int, Query(ge=1, le=100_000)] = 1
) -> Response:
    return _account_page(request, db, member, page=page)


@router.post("/tokens")
def create_token_form(
    request: Request, db: Database, member: Member, name: Annotated[str, Form()] = ""
) -> Response:
    try:
        secret = accounts.create_own_token(db, member, name)
    except (Invalid, Conflict) as problem:
        db.rollback()
        return _account_page(request, db, member, status=problem.status, typed=name, error=problem.detail)
    return _account_page(request, db, member, status=201, secret=secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token_form(token_id: TokenId, db: Database, member: Member) -> Response:
    accounts.revoke_token(db, member, token_id)
    return RedirectResponse("/account#tokens", 303)


def _account_page(request: Request, db: Session, user: User, *, page: int = 1, **context: Any) -> Response:
    own = run_copies.listed_once(user).where(Run.user_id == user.id)
    runs = db.scalars(own.offset((page - 1) * RUNS_PER_PAGE).limit(RUNS_PER_PAGE + 1)).all()
    response = render(
        request,
        "accounts/account.html",
        account=AccountView.of(db, user),
        tokens=db.scalars(accounts.tokens_of(user)).all(),
        max_token_name=accounts.MAX_TOKEN_NAME,
        runs=runs[:RUNS_PER_PAGE],
        page=page,
        has_older=len(runs) > RUNS_PER_PAGE,
        json_url="/api/v1/account",
        **context,
    )
    response.headers["Cache-Control"] = "no-store"
    return response
