"""REST routes for the caller's own account."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from app.accounts import service as accounts
from app.accounts.schemas import AccountView, NewToken, TokenRequest, TokenView
from app.runs.access import visible_runs
from app.runs.schemas import RunView
from app.runs.tables import Run
from app.web.dependencies import BaseUrl, Database, Member
from app.web.errors import documented
from app.web.paging import Page, Paging
from countboard.limits import MAX_COUNT

router = APIRouter(prefix="/account", tags=["account"])

TokenId = Annotated[int, Path(ge=1, le=MAX_COUNT)]


@router.get("")
def get_account(db: Database, member: Member) -> AccountView:
    """Who the token belongs to, and how much quota is left."""
    return AccountView.of(db, member)


@router.get("/runs")
def list_own_runs(db: Database, member: Member, paging: Paging, base_url: BaseUrl) -> Page[RunView]:
    """Newest first, private ones included."""
    runs = db.scalars(paging.of(visible_runs(member).where(Run.user_id == member.id)))
    return paging.page([RunView.of(run, base_url) for run in runs])


@router.get("/tokens")
def list_tokens(db: Database, member: Member, paging: Paging) -> Page[TokenView]:
    tokens = db.scalars(paging.of(accounts.tokens_of(member)))
    return paging.page([TokenView.model_validate(token) for token in tokens])


@router.post("/tokens", status_code=201, responses=documented(400, 409, 413))
def create_token(wanted: TokenRequest, db: Database, member: Member, response: Response) -> NewToken:
    secret = accounts.create_own_token(db, member, wanted.name)
    token = accounts.find_token(db, secret)
    response.headers["Cache-Control"] = "no-store"
    return NewToken(id=token.id, name=token.name, created_at=token.created_at, token=secret)


@router.delete("/tokens/{token_id}", status_code=204, responses=documented(404))
def revoke_token(token_id: TokenId, db: Database, member: Member) -> None:
    accounts.revoke_token(db, member, token_id)
