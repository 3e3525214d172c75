"""Where every badge and export is. These are paths: put the site's address in front to use one elsewhere."""

from dataclasses import dataclass
from html import escape
from typing import Literal
from urllib.parse import urlencode

from app.benchmarks.tables import Benchmark
from app.exports import eligibility, markdown_text
from app.models.tables import Model
from app.runs.tables import Run
from app.tracks.tables import Track
from app.web.api import PREFIX

Fact = Literal["category", "metric", "saturation", "created", "top-score"]
Measure = Literal["score", "rank"]
BadgeForm = Literal["svg", "json"]
"""`json` is for shields.io's endpoint badges."""

FEED = "/feed.atom"
SITEMAP = "/sitemap.xml"


@dataclass(frozen=True)
class Download:
    label: str
    path: str


@dataclass(frozen=True)
class Snippets:
    """A linked badge, ready to paste."""

    markdown: str
    html: str


def benchmark_badge(benchmark: Benchmark, fact: Fact, form: BadgeForm = "svg") -> str:
    return f"/badges/{benchmark.slug}/{fact}.{form}"


def model_badge(model: Model, track: Track, measure: Measure = "score", form: BadgeForm = "svg") -> str:
    """It follows the track's newest version, and shows the model's highest row there."""
    return f"/badges/{track.benchmark.slug}/{track.name}/{model.name}/{measure}.{form}"


def benchmark_snippets(benchmark: Benchmark, fact: Fact, base_url: str) -> Snippets:
    label = f"{benchmark.name} {fact.replace('-', ' ')}"
    return _snippets(label, base_url + benchmark_badge(benchmark, fact), base_url + benchmark.path)


def model_snippets(model: Model, track: Track, measure: Measure, base_url: str) -> Snippets:
    label = f"{track.benchmark.name} {measure}"
    return _snippets(label, base_url + model_badge(model, track, measure), base_url + model.path)


def _snippets(label: str, image: str, target: str) -> Snippets:
    return Snippets(
        markdown=f"[![{markdown_text.escape(label)}]({image})]({target})",
        html=f'<a href="{escape(target)}"><img src="{escape(image)}" alt="{escape(label)}"></a>',
    )


def benchmark_markdown(benchmark: Benchmark) -> str:
    return f"{PREFIX}/benchmarks/{benchmark.slug}/page.md"


def _track(track: Track) -> str:
    return f"{PREFIX}/benchmarks/{track.benchmark.slug}/tracks/{track.address}"


def board_csv(track: Track) -> str:
    return f"{_track(track)}/leaderboard.csv"


def track_zip(track: Track) -> str:
    return f"{_track(track)}/items.zip"


def track_prompts(track: Track) -> str:
    return f"{_track(track)}/prompts.jsonl"


def track_batch(track: Track, model: str | None = None) -> str:
    return f"{_track(track)}/batch.jsonl" + (f"?{urlencode({'model': model})}" if model else "")


def answers_csv(run: Run) -> str:
    return f"{PREFIX}/runs/{run.id}/answers.csv"


def model_index(run: Run) -> str:
    return f"{PREFIX}/runs/{run.id}/model-index.yaml"


def every_eval_ever(run: Run) -> str:
    return f"{PREFIX}/runs/{run.id}/every-eval-ever.json"


def every_eval_ever_samples(run: Run) -> str:
    return f"{PREFIX}/runs/{run.id}/every-eval-ever-samples.jsonl"


def track_downloads(track: Track) -> list[Download]:
    """The exports that this track has now."""
    downloads = [Download("Leaderboard (CSV)", board_csv(track))]
    if track.ready and track.paints:
        downloads.append(Download("Prompts (JSONL)", track_prompts(track)))
    elif track.ready and not track.sealed:
        downloads.append(Download("Images and prompts (zip)", track_zip(track)))
        if track.form != "caption":
            downloads.append(Download("OpenAI batch input (JSONL)", track_batch(track)))
    return downloads


def run_downloads(run: Run) -> list[Download]:
    """The exports that this run has now."""
    readable = run.track.ready and not run.track.sealed
    downloads = [Download("Answers (CSV)", answers_csv(run))] if readable else []
    if eligibility.objection(run) is None:
        downloads.append(Download("Hub model-index (YAML)", model_index(run)))
        if not run.track.paints:
            downloads.append(Download("Every Eval Ever (JSON)", every_eval_ever(run)))
            if readable:
                downloads.append(Download("Every Eval Ever samples (JSONL)", every_eval_ever_samples(run)))
    return downloads
