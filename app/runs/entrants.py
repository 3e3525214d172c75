"""Working out what a submission names, and whether that can take the track."""

from dataclasses import dataclass
from pathlib import Path

from app.models import hub
from app.models import service as models
from app.problems import Invalid, nearest
from app.runs import address_guard
from app.runs.backends import (
    BackendSettings,
    BaselineBackend,
    HubBackend,
    OpenAIBackend,
    TransformersBackend,
    parse_backend,
)
from app.runs.tables import Evidence
from app.settings import settings
from app.tracks.tables import Track


@dataclass(frozen=True)
class Entrant:
    """A model and the way to ask it."""

    name: str
    backend: BackendSettings
    commit: str | None = None
    parameters: int | None = None
    checkpoint: str | None = None

    @property
    def evidence(self) -> Evidence:
        return Evidence.ENDPOINT if isinstance(self.backend, OpenAIBackend) else Evidence.VERIFIED

    @property
    def queue(self) -> str:
        return "gpu" if isinstance(self.backend, HubBackend) else "api"


def identify(name: str, backend: BackendSettings | None, *, local: bool = False) -> Entrant:
    """Check a model before it is queued. `local` admits folders and private addresses."""
    if local and not isinstance(backend, OpenAIBackend) and Path(name).expanduser().is_dir():
        return _checkpoint(Path(name).expanduser().resolve(), backend or TransformersBackend())
    models.check_name(name)
    if name.lower().startswith("baseline/") or isinstance(backend, BaselineBackend):
        if name.lower() not in models.BASELINES:
            raise Invalid(f"There is no baseline '{name}'. {nearest(name, models.BASELINES)}", field="model")
        if not isinstance(backend, BaselineBackend | None):
            raise Invalid("A baseline needs no backend. Leave it out.", field="backend")
        return Entrant(name.lower(), BaselineBackend())
    if isinstance(backend, OpenAIBackend):
        try:
            address_guard.check_url(
                backend.base_url, allowed_hosts=settings().endpoint_hosts, allow_private=local
            )
        except address_guard.AddressRefused as refusal:
            raise Invalid(str(refusal), field="backend.base_url") from refusal
        return Entrant(name, backend.model_copy(update={"model": backend.model or name}))
    try:
        return pin(name, backend or TransformersBackend())
    except hub.HubUnavailable:
        # The worker pins it instead, so an outage of the Hub turns no one away.
        return Entrant(name, backend or TransformersBackend())


def pin(name: str, backend: BackendSettings) -> Entrant:
    assert isinstance(backend, HubBackend)
    limit, token = settings().max_model_parameters, settings().hub_token_text
    try:
        pinned = hub.pin_model(name, backend.revision, max_parameters=limit, token=token)
    except hub.ModelRefused as refusal:
        raise Invalid(str(refusal), field="model") from refusal
    return Entrant(pinned.name, _of_kind(pinned, backend), pinned.commit, pinned.parameters)


def _checkpoint(folder: Path, backend: BackendSettings) -> Entrant:
    try:
        found = hub.describe_checkpoint(folder)
    except hub.ModelRefused as refusal:
        raise Invalid(str(refusal), field="model") from refusal
    return Entrant(found.name, _of_kind(found, backend), found.commit, found.parameters, str(folder))


def _of_kind(model: hub.PinnedModel, backend: BackendSettings) -> BackendSettings:
    """The model's config decides the kind, unless the submitter set options of another."""
    if backend.kind == model.kind:
        return backend
    if isinstance(backend, TransformersBackend) and backend == TransformersBackend(revision=backend.revision):
        return parse_backend({"kind": model.kind, "revision": backend.revision})
    raise Invalid(
        f"{model.name} needs the {model.kind} backend, so these {backend.kind} settings do not apply to it. "
        "Leave the backend out.",
        field="backend",
    )


def check_fit(entrant: Entrant, track: Track) -> None:
    kind = entrant.backend.kind
    if track.sealed and entrant.evidence is not Evidence.VERIFIED:
        raise Invalid(
            f"{track.name} is sealed and takes verified runs only: an endpoint would see its images.",
            field="track",
        )
    if kind == "contrastive" and track.form == "open":
        raise Invalid(
            f"{entrant.name} is a contrastive model, which picks from a list, and {track.name} asks an open "
            "question. Choose a closed or caption track.",
            field="track",
        )
    if track.form == "caption" and kind not in {"contrastive", "baseline"}:
        raise Invalid(
            f"{track.name} matches captions, so it is for contrastive models such as CLIP.", field="track"
        )
