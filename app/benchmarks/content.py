"""The curated content of a benchmark's page."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.problems import Invalid

SLUG_PART = r"[a-z0-9][a-z0-9-]{0,59}"

Slug = Annotated[str, Field(pattern=rf"^{SLUG_PART}$")]
Line = Annotated[str, Field(max_length=300)]
Markdown = Annotated[str, Field(max_length=20_000)]
Link = Annotated[str, Field(max_length=500, pattern=r"^(https?://[^\s<>\"]+)?$")]


def check_slug(value: str, field: str) -> None:
    if not re.fullmatch(SLUG_PART, value):
        raise Invalid(
            f"'{value[:200]}' cannot name a {field}: use lower-case letters, digits and -.", field=field
        )


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class FaqEntry(Strict):
    question: Line = Field(min_length=1)
    answer: Markdown = Field(min_length=1)


class Specification(Strict):
    name: Line = Field(min_length=1)
    value: Line = Field(min_length=1)


class Content(Strict):
    """In Markdown fields, `{top_scores}` stands for sentences on the best scores, written from the data."""

    summary: Line = Field("", description="What it tests, in one line, for lists and comparisons.")
    category: Line = ""
    metric: Line = ""
    saturation: Literal["low", "medium", "high", "unknown"] = "unknown"
    created: str = Field("", pattern=r"^(\d{4}(-(0[1-9]|1[0-2]))?)?$", description="2023 or 2023-02.")
    authors: Line = ""
    license: Line = ""
    paper_url: Link = ""
    project_url: Link = ""
    quick_answer: Markdown = ""
    what_it_tests: Markdown = ""
    why_it_matters: Markdown = ""
    limitations: Markdown = ""
    what_it_measures: Markdown = ""
    scoring: Markdown = ""
    differences: Markdown = Field("", description="For a reconstruction: what differs from the paper.")
    specifications: list[Specification] = Field([], max_length=50)
    related: list[Slug] = Field([], max_length=20)
    faq: list[FaqEntry] = Field([], max_length=50)
    citation: Markdown = Field("", description="BibTeX.")
