"""Users and API tokens."""

import hashlib
import re
import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.tables import Token, User
from app.database import insert_if_absent
from app.problems import Invalid, Unauthenticated

OPERATOR = User(name="operator", admin=True)
"""The viewer for commands, which have the database itself and so see everything. It is never stored."""


def ensure_user(db: Session, name: str, *, admin: bool = False) -> User:
    """Find or make a user. `admin` promotes, and its absence never demotes."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,99}", name):
        raise Invalid("A user name is up to 100 letters, digits and . _ @ + -", field="user")
    insert_if_absent(db, User, name=name)
    user = db.scalars(select(User).where(User.name == name)).one()
    user.admin = user.admin or admin
    db.commit()
    return user


def hashed(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(db: Session, user: User, name: str = "command line") -> str:
    """Make a token and return it. Only its hash is kept."""
    secret = f"cb_{secrets.token_urlsafe(32)}"
    db.add(Token(user_id=user.id, name=name, digest=hashed(secret)))
    db.commit()
    return secret


def user_of_token(db: Session, secret: str) -> User:
    token = db.scalar(select(Token).where(Token.digest == hashed(secret), Token.revoked_at.is_(None)))
    if token is None:
        raise Unauthenticated("This token is unknown or revoked. Make a new one.")
    return token.user
