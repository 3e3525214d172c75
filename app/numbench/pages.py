"""What the benchmark page and the run page show of a painting track."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.numbench import answers, prompts, uploads
from app.pages.pager import Sheet
from app.pages.samples import SampleQuery, chosen_factors, spread
from app.runs.tables import Run
from app.tracks.tables import Track
from countboard.numbench.judge_settings import DEFAULT_JUDGE, JudgeSettings
from countboard.numbench.prompts import FACTORS, Prompt
from countboard.numbench.score import STRESS_RANGES, Summary

PROMPTS_ON_A_PAGE = 6


@dataclass(frozen=True)
class About:
    judge: JudgeSettings
    measured: bool
    """Whether this is the judge whose accuracy we publish."""
    examples: list[Prompt]
    takes_uploads: bool


@dataclass(frozen=True)
class Gallery:
    summary: Summary | None
    levels: dict[str, list[str]]
    factors: dict[str, str]
    """The levels that the reader has chosen."""
    sheet: Sheet[answers.Sample]
    stress_ranges: tuple[str, ...] = STRESS_RANGES


def about(db: Session, track: Track) -> About:
    judge = prompts.source_of(track).judge
    positions = sorted(set(spread(track))) if track.ready else []
    examples = list(prompts.at_each(db, track, positions))
    return About(judge, judge == DEFAULT_JUDGE, examples, uploads.takes_uploads(track))


def gallery(db: Session, run: Run, query: SampleQuery, parameters: Mapping[str, str]) -> Gallery:
    summary = Summary.model_validate(run.breakdown) if run.breakdown else None
    levels = {name: list(designed) for name, designed in FACTORS.items()}
    if summary:
        levels = {factor.name: [each.level for each in factor.levels] for factor in summary.factors}
    factors = chosen_factors(parameters, levels)
    rows = query.window(answers.rows(run, outcome=query.outcome, factors=factors), PROMPTS_ON_A_PAGE)
    return Gallery(summary, levels, factors, query.sheet(answers.samples(db, run, rows), PROMPTS_ON_A_PAGE))
