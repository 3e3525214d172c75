"""Screens for reported scores."""

from fastapi import Response
from sqlalchemy import select

from app.benchmarks.service import find_benchmark
from app.benchmarks.tables import Benchmark, ReportedScore
from app.catalogue.entries import ScoreEntry
from app.catalogue.rows import score_fields
from app.catalogue.score_tables import COLUMNS
from app.curation import scores, uploaded
from app.curation.admin import benchmarks as pages
from app.curation.admin.forms import Input
from app.curation.admin.listing import Column, Listing
from app.curation.admin.screens import Form, Grid, Visiting, link, new_router, unbroken
from app.curation.api import RowId
from app.curation.changes import ScoreChange
from app.models.tables import Model

router = new_router()

_FIGURE = (
    Input("model", "Model", help="organization/name. A new name adds the model.", width=6, required=True),
    Input("variant", "Variant", help="Such as: with thinking.", width=6),
    Input(
        "protocol",
        "Protocol",
        help="Scores with the same words here are shown together.",
        width=6,
        required=True,
    ),
    Input("metric", "Metric", help="Such as accuracy_pct or mae.", width=3, required=True),
    Input("value", "Value", "number", "Such as 87.9, with no % sign.", width=3, required=True),
    Input("source_url", "Source", help=pages.LINK_HELP, width=6, required=True),
    Input("date", "Date", help="2024, 2024-06 or 2024-06-30.", width=3),
    Input("read_in", "Read in", "select", "The source, or a copy of it.", 3, ("source", "copy")),
)
_NEW = (Input("benchmark", "Benchmark", help="Its slug, such as countbench.", required=True), *_FIGURE)
_TABLE = (
    Input("file", "Table", "file", "CSV, TSV or XLSX.", width=8, required=True),
    Input("benchmark", "Benchmark", help="A slug, for the rows that name none.", width=4),
)
_COLUMNS = (
    Column("Model", lambda row: link(f"{row.model.name} {row.variant}", f"/admin/score/{row.id}"), Model.key),
    Column("Protocol", lambda row: row.protocol, ReportedScore.protocol),
    Column("Metric", lambda row: row.metric, ReportedScore.metric),
    Column("Value", lambda row: f"{row.value:g}", ReportedScore.value),
    Column("Date", lambda row: unbroken(row.date), ReportedScore.date),
    Column("Read in", lambda row: link(row.read_in, row.source_url)),
)


def _tab(benchmark: Benchmark) -> str:
    return f"{pages.address(benchmark)}/scores"


def listing() -> Listing:
    benchmark = Column("Benchmark", lambda row: link(row.benchmark.name, _tab(row.benchmark)), Benchmark.name)
    return Listing(
        "scores",
        "Reported scores",
        "quote-right",
        select(ReportedScore).join(Benchmark).join(Model).order_by(ReportedScore.id.desc()),
        [_COLUMNS[0], benchmark, *_COLUMNS[1:]],
        search=(Model.name, Benchmark.slug, ReportedScore.protocol),
        buttons={"Add a score": "/admin/new-score", "Import a table": "/admin/import-scores"},
    )


@router.get("/benchmark/{slug}/scores")
def scores_screen(slug: str, visit: Visiting) -> Response:
    benchmark = find_benchmark(visit.db, slug, visit.admin)
    found = select(ReportedScore).filter_by(benchmark_id=benchmark.id)
    ordered = visit.db.scalars(found.order_by(ReportedScore.protocol, ReportedScore.value.desc()))
    rows = [[column.show(score) for column in _COLUMNS] for score in ordered]
    return pages.show(
        visit,
        benchmark,
        _adding(benchmark.slug),
        Grid("Reported scores", [column.label for column in _COLUMNS], rows),
    )


def _adding(slug: str = "") -> Form:
    return Form("Add a score", "/admin/new-score", "Add", _NEW, {"benchmark": slug, "metric": "accuracy_pct"})


@router.get("/new-score")
def new_score_screen(visit: Visiting) -> Response:
    return visit.show("scores", "New reported score", _adding())


@router.post("/new-score")
def save_new_score(visit: Visiting) -> Response:
    with visit.attempt(_NEW) as typed:
        entry = ScoreEntry(**typed.values())
        score = scores.add(
            visit.db, visit.admin, find_benchmark(visit.db, entry.benchmark, visit.admin), entry
        )
        return visit.done(f"The score of {score.model.name} is added.", _tab(score.benchmark))
    return new_score_screen(visit)


@router.get("/score/{score_id}")
def score_screen(score_id: RowId, visit: Visiting) -> Response:
    score = scores.find_score(visit.db, score_id)
    here, intro = (
        f"/admin/score/{score.id}",
        "The audit log keeps its values. An upgrade never brings it back.",
    )
    return visit.show(
        "scores",
        f"{score.model.name} on {score.benchmark.name}",
        Form("Reported score", here, "Save", _FIGURE, score_fields(score)),
        Form("Delete it", f"{here}/delete", "Delete", intro=intro, warning="Delete this score?"),
    )


@router.post("/score/{score_id}")
def save_score(score_id: RowId, visit: Visiting) -> Response:
    score = scores.find_score(visit.db, score_id)
    with visit.attempt(_FIGURE) as typed:
        scores.edit(visit.db, visit.admin, score, ScoreChange(**typed.edits(score_fields(score))))
        return visit.done("The score is saved.", _tab(score.benchmark))
    return score_screen(score_id, visit)


@router.post("/score/{score_id}/delete")
def remove_score(score_id: RowId, visit: Visiting) -> Response:
    score = scores.find_score(visit.db, score_id)
    scores.delete(visit.db, visit.admin, score)
    return visit.done("The score is deleted.", _tab(score.benchmark))


@router.get("/import-scores")
def import_scores_screen(visit: Visiting) -> Response:
    intro = (
        f"The columns are {', '.join(COLUMNS)}. A row updates the score of the same benchmark, protocol, "
        "model, variant and metric. A bad row imports nothing."
    )
    form = Form("Table of scores", "/admin/import-scores", "Import", _TABLE, intro=intro)
    return visit.show("scores", "Import reported scores", form)


@router.post("/import-scores")
def upload_scores(visit: Visiting) -> Response:
    with visit.attempt(_TABLE) as typed, uploaded.saved(visit.posted.get("file")) as path:
        slug = typed.values()["benchmark"]
        benchmark = find_benchmark(visit.db, slug, visit.admin) if slug else None
        tally = scores.import_table(visit.db, visit.admin, path, benchmark)
        message = f"{tally.added} added, {tally.updated} updated, {tally.unchanged} unchanged."
        return visit.done(message, "/admin/scores/list")
    return import_scores_screen(visit)
