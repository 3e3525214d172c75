"""Finding and naming models."""

import re

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.database import insert_if_absent
from app.models.tables import Model
from app.problems import Invalid, NotFound, nearest
from app.runs import access
from app.runs.tables import Run

BASELINES = ("baseline/most-common", "baseline/random")

_NAME_PART = r"[A-Za-z0-9][A-Za-z0-9._-]{0,95}"


def check_name(name: str) -> None:
    if name.startswith(("/", ".", "~")) or "\\" in name:
        raise Invalid(
            f"'{name[:200]}' is a local path. Name a model as organization/name, "
            "or run `countboard eval` on the machine that holds the folder.",
            field="model",
        )
    if not re.fullmatch(f"{_NAME_PART}/{_NAME_PART}", name) or ".." in name:
        raise Invalid(
            f"'{name[:200]}' is not a model name. Write organization/name in letters, digits and . _ -, "
            "such as HuggingFaceTB/SmolVLM-256M-Instruct.",
            field="model",
        )


def ensure_model(db: Session, name: str) -> Model:
    """Find or add a model, without committing."""
    check_name(name)
    insert_if_absent(db, Model, name=name, key=name.lower())
    return db.scalars(select(Model).where(Model.key == name.lower())).one()


def visible_to(viewer: User | None) -> ColumnElement[bool]:
    return Model.listed | select(Run.id).where(Run.model_id == Model.id, access.visible_to(viewer)).exists()


def visible_models(viewer: User | None) -> Select[Model]:
    return select(Model).where(visible_to(viewer)).order_by(Model.key)


def find_model(db: Session, name: str, viewer: User | None) -> Model:
    model = db.scalar(visible_models(viewer).where(Model.key == name.lower()))
    if model is None:
        known = db.scalars(select(Model.key).where(visible_to(viewer)))
        raise NotFound(f"There is no model '{name[:200]}' here. {nearest(name, known)}", field="model")
    return model
