"""Finding and naming models."""

import re

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, aliased

from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.benchmarks.tables import Benchmark, ReportedScore
from app.database import insert_if_absent
from app.models.tables import Model
from app.problems import Invalid, NotFound, nearest
from app.runs import access
from app.runs.tables import Run
from countboard import baselines

BASELINES = baselines.NAMES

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
    """Find or add a model, without committing. A merged model's name gives the model that it joined."""
    check_name(name)
    insert_if_absent(db, Model, name=name, key=name.lower())
    return db.scalars(select(Model).where(_named(name))).one()


def _named(name: str) -> ColumnElement[bool]:
    named = aliased(Model)
    kept = select(func.coalesce(named.merged_into, named.id)).where(named.key == name.lower())
    return Model.id == kept.scalar_subquery()


def visible_to(viewer: User | None) -> ColumnElement[bool]:
    ran = select(Run.id).where(Run.model_id == Model.id, access.visible_to(viewer))
    cited = select(ReportedScore.model_id).join(Benchmark).where(benchmarks.visible_to(viewer))
    return Model.listed | ran.exists() | Model.id.in_(cited.correlate(None))


def visible_models(viewer: User | None) -> Select[Model]:
    return select(Model).where(visible_to(viewer)).order_by(Model.key)


def find_model(db: Session, name: str, viewer: User | None) -> Model:
    model = db.scalar(visible_models(viewer).where(_named(name)))
    if model is None:
        known = db.scalars(select(Model.key).where(visible_to(viewer)))
        raise NotFound(f"There is no model '{name[:200]}' here. {nearest(name, known)}", field="model")
    return model
