"""Routes that only painting tracks have."""

import contextlib
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Form, Path, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.benchmarks.api import VisibleBenchmark
from app.curation import uploaded
from app.curation.api import admins_only
from app.numbench import prompts, tracks
from app.pages import thumbnails
from app.problems import Conflict, Invalid, NotFound
from app.runs import access
from app.runs.api import VisibleRun
from app.runs.tables import Answer
from app.tracks import images
from app.tracks.api import VisibleTrack
from app.tracks.schemas import TrackView
from app.tracks.service import absence
from app.validation import field_errors, sentence
from app.web.api import add_api
from app.web.dependencies import Admin, Database, Viewer
from app.web.errors import documented
from countboard.errors import FileProblem
from countboard.limits import MAX_COUNT, MAX_JSON_BODY_BYTES
from countboard.numbench.judge_settings import DEFAULT_JUDGE, JudgeSettings, parse_judge
from countboard.numbench.prompts import IMAGES_PER_PROMPT

JSONL = "application/jsonl"
_CACHE_SECONDS = 3600
"""Short, so that an image which an admin takes down soon leaves the caches too."""

api = APIRouter(prefix="/benchmarks/{slug}", responses=documented(404, 409))
site = APIRouter(include_in_schema=False)


class NewTrack(BaseModel):
    # A misspelt `judge` must not give the default one.
    model_config = ConfigDict(extra="forbid")

    track: str = Field(max_length=200)
    design: str | None = Field(None, description="`quick` (the default), `balanced-3200` or `full`.")
    categories: UploadFile | None = Field(None, description="A table of `category` and `plural`.")
    prompts: UploadFile | None = Field(None, description="A table of whole prompts, in place of a design.")
    judge: UploadFile | None = Field(None, description="What `countboard calibrate` prints.")


@api.post(
    "/prompt-tracks",
    status_code=201,
    tags=["curation"],
    dependencies=[Depends(admins_only)],
    responses=documented(400, 413),
)
def make_prompt_track(
    benchmark: VisibleBenchmark,
    form: Annotated[NewTrack, Form(media_type="multipart/form-data")],
    db: Database,
    admin: Admin,
) -> TrackView:
    """Make a track for image generators, with another judge, other categories or a list of prompts."""
    with contextlib.ExitStack() as stack:
        categories, listed = (
            stack.enter_context(uploaded.saved(file)) if file else None
            for file in (form.categories, form.prompts)
        )
        files = {"categories": categories, "prompt_list": listed}
        made = tracks.make(db, admin, benchmark, form.track, _judge(form.judge), design=form.design, **files)
    return TrackView.of(made)


def _judge(file: UploadFile | None) -> JudgeSettings:
    if file is None:
        return DEFAULT_JUDGE
    try:
        return parse_judge(file.file.read(MAX_JSON_BODY_BYTES), "The judge's file")
    except FileProblem as problem:
        raise Invalid(str(problem), field="judge") from problem
    except ValidationError as error:
        raise Invalid(sentence(field_errors(error.errors())), field="judge") from error


@api.get(
    "/tracks/{track}/prompts.jsonl",
    tags=["exports"],
    response_class=Response,
    responses={200: {"content": {JSONL: {}}}},
)
def export_prompts(found: VisibleTrack) -> Response:
    """The prompts of a track for image generators, each with its id and four seeds."""
    if not found.paints:
        raise Conflict(f"{found.name} is a counting track. Its prompts are in items.zip.", field="track")
    if reason := absence(found):
        raise Conflict(reason, field="track")
    name = f"{found.benchmark.slug}-{found.name}-v{found.version}-prompts.jsonl"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(prompts.as_lines(found), media_type=JSONL, headers=headers)


@site.get("/images/runs/{run_id}/{position}/{number}")
def get_generated_image(
    run: VisibleRun,
    position: Annotated[int, Path(ge=0, le=MAX_COUNT)],
    number: Annotated[int, Path(ge=1, le=IMAGES_PER_PROMPT)],
    db: Database,
    viewer: Viewer,
    small: bool = False,
) -> Response:
    if run.withholds_images and not access.may_change(run, viewer):
        raise NotFound("The images of a hidden or held run are for its submitter and admins alone.")
    answer = db.get(Answer, (run.id, position)) if run.track.paints else None
    sha256 = (answer.details or {})["images"][number - 1].get("sha256") if answer else None
    if sha256 is None:
        raise NotFound("There is no such image.")
    data = images.stored_bytes(sha256)
    shared = run.track.benchmark.published and not (run.private or run.withholds_images)
    headers = {"Cache-Control": f"{'public' if shared else 'private'}, max-age={_CACHE_SECONDS}"}
    if small:
        return Response(thumbnails.shrunk(data), media_type="image/webp", headers=headers)
    return Response(data, media_type=images.media_type(data), headers=headers)


def install(app: FastAPI) -> None:
    add_api(app, api)
    app.include_router(site)
