"""Working out what a submission names, and whether that can take the track."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from app.models import hub
from app.models import service as models
from app.problems import Invalid, nearest
from app.runs import address_guard
from app.runs.backends import (
    BackendSettings,
    BaselineBackend,
    DiffusersBackend,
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
    official: bool = True

    @property
    def evidence(self) -> Evidence:
        return Evidence.ENDPOINT if isinstance(self.backend, OpenAIBackend) else Evidence.VERIFIED

    def queue_for(self, track: Track) -> str:
        """A painting track's judge needs torch, whatever draws the images."""
        return "gpu" if track.paints or isinstance(self.backend, HubBackend) else "api"


def identify(
    name: str, backend: BackendSettings | None, *, local: bool = False, paints: bool = False
) -> Entrant:
    """Check a model before it is queued. `local` admits folders and private addresses."""
    # Unlike pathlib's, these two functions raise nothing for an unknown user or an overlong name.
    if local and not isinstance(backend, OpenAIBackend) and os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112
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
    backend = backend or TransformersBackend()
    try:
        return pin(name, backend)
    except hub.HubUnavailable:
        # The worker pins it instead, so an outage of the Hub turns no one away.
        if paints and _is_unstated(backend):
            backend = DiffusersBackend(revision=backend.revision)
        return Entrant(name, backend)


def _is_unstated(backend: BackendSettings) -> TypeGuard[TransformersBackend]:
    """Whether it is what a submission gets when it says nothing but a revision."""
    return isinstance(backend, TransformersBackend) and backend == TransformersBackend(
        revision=backend.revision
    )


def pin(name: str, backend: BackendSettings) -> Entrant:
    assert isinstance(backend, HubBackend)
    limit, token = settings().max_model_parameters, settings().hub_token_text
    try:
        pinned = hub.pin_model(name, backend.revision, max_parameters=limit, token=token)
    except hub.ModelRefused as refusal:
        raise Invalid(str(refusal), field="model") from refusal
    return Entrant(
        pinned.name, _of_kind(pinned, backend), pinned.commit, pinned.parameters, official=pinned.official
    )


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
    if _is_unstated(backend):
        return parse_backend({"kind": model.kind, "revision": backend.revision})
    raise Invalid(
        f"{model.name} needs the {model.kind} backend, so these {backend.kind} settings do not apply to it. "
        "Leave the backend out.",
        field="backend",
    )


def _check_task(entrant: Entrant, track: Track) -> None:
    """An endpoint is asked on the route that the track needs, so only its options can be amiss."""
    backend = entrant.backend
    if isinstance(backend, OpenAIBackend):
        if backend.size and not track.paints:
            raise Invalid(
                f"A size is for an image generator, and {track.name} asks a model to count. Leave it out.",
                field="backend.size",
            )
        if backend.thinking_budget and track.paints:
            raise Invalid(
                f"A thinking budget is for a text model, and {track.name} asks for images. Leave it out.",
                field="backend.thinking_budget",
            )
    elif isinstance(backend, DiffusersBackend) and not track.paints:
        raise Invalid(
            f"{entrant.name} is an image generator, and {track.name} asks a model to count the objects in an "
            "image. Choose a track of NumBench.",
            field="track",
        )
    elif track.paints and not isinstance(backend, DiffusersBackend):
        raise Invalid(
            f"{entrant.name} does not draw images, and {track.name} is a track for image generators. "
            "Submit a diffusers pipeline or an images endpoint, or upload a zip of images.",
            field="track",
        )


def check_fit(entrant: Entrant, track: Track) -> None:
    kind = entrant.backend.kind
    _check_task(entrant, track)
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
