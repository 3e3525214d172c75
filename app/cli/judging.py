"""Commands that run NumBench's judge on this machine."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from countboard.numbench.judge_settings import JudgeSettings

commands = typer.Typer()

SettingsOption = Annotated[
    Path | None,
    typer.Option(
        "--settings",
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="Another judge, as `calibrate` prints it.",
    ),
]


@commands.command()
def judge(
    image: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    category: Annotated[str, typer.Option("--object", metavar="NAME", help="In the singular: cat.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the count and the boxes as JSON.")] = False,
    settings: SettingsOption = None,
) -> None:
    """Count the objects in an image with NumBench's detectors."""
    from countboard import images, limits
    from countboard.errors import FileProblem
    from countboard.numbench.boxes import Count
    from countboard.numbench.categories import singular

    if not (name := singular(category)):
        raise typer.BadParameter("Name the object, as in --object cat.", param_hint="--object")
    with image.open("rb") as file:
        data = file.read(limits.MAX_IMAGE_BYTES + 1)
    try:
        images.open_image(data)
    except FileProblem as problem:
        raise FileProblem(f"{image.name}: {problem}") from problem

    found = Count.model_validate_json(_ask_worker(read_settings(settings), {"object": name}, data))
    for model in found.abstained:
        typer.echo(f"Warning: {model} has no class {name!r}, so it took no part.", err=True)
    if as_json:
        print(json.dumps({"count": found.count, "boxes": [box.model_dump() for box in found.boxes]}))
        return
    print(f"{name}: {found.count}")
    for box in found.boxes:
        print(f"  confidence {box.score:.2f} at", " ".join(f"{edge:.3f}" for edge in box.box))


@commands.command()
def calibrate(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Images, and metadata with their boxes.")
    ],
    settings: SettingsOption = None,
) -> None:
    """Fit the judge's confidences and threshold to labelled boxes, and print its settings as JSON."""
    from countboard.numbench.labels import read_labelled

    start = read_settings(settings)
    # Reading everything first finds a bad row before minutes go into the detectors.
    categories = sorted({category for labelled in read_labelled(folder) for category in labelled.boxes})
    print(_ask_worker(start, {"labelled": str(folder.resolve()), "categories": categories}))


def read_settings(path: Path | None) -> "JudgeSettings":
    from countboard.numbench.judge_settings import DEFAULT_JUDGE, parse_judge

    return DEFAULT_JUDGE if path is None else parse_judge(path.read_bytes(), path.name)


def _ask_worker(settings: "JudgeSettings", request: dict[str, Any], image: bytes = b"") -> str:
    import importlib.util
    import tempfile

    from app import processes

    if not all(map(importlib.util.find_spec, ("torch", "torchvision", "transformers"))):
        raise ChildProcessError("The judge needs the `models` extra: pip install 'countboard[models]'")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "request.json").write_text(json.dumps({"judge": settings.model_dump(), **request}))
        (folder / "image").write_bytes(image)
        child = processes.start_module("worker.judge", name)
        try:
            status = child.wait()
        finally:
            processes.stop([child])
        if (folder / "error.txt").exists():
            raise ChildProcessError((folder / "error.txt").read_text("utf-8"))
        if status != 0:
            raise ChildProcessError(f"The judge's process ended with status {status}. Its output is above.")
        return (folder / "result.json").read_text("utf-8")
