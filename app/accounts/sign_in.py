"""One-time sign-in links, and the way to the sign-in page and back."""

import re
import secrets
from datetime import timedelta
from urllib.parse import urlencode, urlsplit

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session
from starlette.requests import Request

from app import clock
from app.accounts.service import hashed, require_active
from app.accounts.tables import SignInLink, User
from app.problems import NotFound

LINK_MINUTES = 15
HOME = "/account"

# Browsers read a backslash as a slash and skip tabs and line breaks, so any of them can hide a host.
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]{0,1500}")
_SPENT = "This sign-in link has expired or was already used. Ask for a new one."


class SignInRequired(Exception):
    """Raised for a page that needs a user. It becomes a redirect to the sign-in page."""


def create_link(db: Session, user: User) -> str:
    """The path of a link that signs this user in, once."""
    require_active(user)
    code = secrets.token_urlsafe(32)
    db.execute(delete(SignInLink).where(SignInLink.expires_at <= clock.now()))
    expires_at = clock.now() + timedelta(minutes=LINK_MINUTES)
    db.add(SignInLink(digest=hashed(code), user_id=user.id, expires_at=expires_at))
    db.commit()
    # The code is in the query, which request logs leave out.
    return f"/sign-in/link?code={code}"


def user_of_link(db: Session, code: str) -> User:
    user = db.scalar(select(User).join(SignInLink).where(_unspent(code)))
    if user is None:
        raise NotFound(_SPENT)
    return require_active(user)


def spend_link(db: Session, code: str) -> User:
    """Use a link up. Of simultaneous requests, only the one that deletes the row signs in."""
    user_id = db.scalar(delete(SignInLink).where(_unspent(code)).returning(SignInLink.user_id))
    db.commit()
    if user_id is None:
        raise NotFound(_SPENT)
    return db.get_one(User, user_id)


def _unspent(code: str) -> ColumnElement[bool]:
    return (SignInLink.digest == hashed(code)) & (SignInLink.expires_at > clock.now())


def local_path(wanted: str) -> str:
    """`wanted` if it is a path on this site, so that signing in never leads to another site."""
    return wanted if _LOCAL_PATH.fullmatch(wanted) else HOME


def page_for(request: Request) -> str:
    """The sign-in page, leading back to the page that was asked for or that sent the form."""
    try:
        origin = urlsplit(str(request.url) if request.method == "GET" else request.headers.get("Referer", ""))
    except ValueError:
        return "/sign-in"
    wanted = origin.path + (f"?{origin.query}" if origin.query else "")
    return f"/sign-in?{urlencode({'next': local_path(wanted)}, safe='/')}"
