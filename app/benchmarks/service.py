"""Finding benchmarks."""

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.benchmarks.tables import Benchmark
from app.problems import NotFound, nearest


def visible_to(viewer: User | None) -> ColumnElement[bool]:
    """Drafts are for admins alone."""
    return true() if viewer and viewer.admin else Benchmark.published.is_(True)


def list_benchmarks(db: Session, viewer: User | None) -> list[Benchmark]:
    return list(db.scalars(select(Benchmark).where(visible_to(viewer)).order_by(Benchmark.id)))


def find_benchmark(db: Session, name: str, viewer: User | None) -> Benchmark:
    """Find a benchmark by `slug` or `publisher/slug`."""
    publisher, _, slug = name.rpartition("/")
    benchmark = db.scalar(select(Benchmark).where(Benchmark.slug == slug, visible_to(viewer)))
    if benchmark is None or publisher not in {"", benchmark.publisher}:
        known = db.scalars(select(Benchmark.slug).where(visible_to(viewer)))
        raise NotFound(f"There is no benchmark '{name[:200]}'. {nearest(slug, known)}", field="benchmark")
    return benchmark
