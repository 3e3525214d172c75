"""A benchmark in schema.org's terms, for search engines."""

from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from app.benchmarks.content import Content
from app.benchmarks.tables import Benchmark
from app.exports.markdown_text import plain

_CONTEXT = {"@context": "https://schema.org"}


def scripts(benchmark: Benchmark, content: Content, base_url: str) -> Markup:
    """The script elements for a benchmark's page. `content` comes from `top_scores.content_of`."""
    documents = [dataset(benchmark, content, base_url), *([faq_page(content)] if content.faq else [])]
    element = Markup('<script type="application/ld+json">{}</script>')
    return Markup("\n").join(element.format(htmlsafe_json_dumps(document)) for document in documents)


def dataset(benchmark: Benchmark, content: Content, base_url: str) -> dict[str, Any]:
    described = {
        "@type": "Dataset",
        "name": benchmark.name,
        "description": plain(content.quick_answer) or content.summary or benchmark.name,
        "url": base_url + benchmark.path,
        "creator": {"@type": "Organization", "name": content.authors or benchmark.publisher},
        "license": content.license and {"@type": "CreativeWork", "name": content.license},
        "datePublished": content.created,
        "dateModified": benchmark.updated_at.date().isoformat(),
        "keywords": content.category,
        "citation": content.paper_url,
        "sameAs": content.project_url,
    }
    return _CONTEXT | {name: value for name, value in described.items() if value}


def faq_page(content: Content) -> dict[str, Any]:
    questions = [
        {
            "@type": "Question",
            "name": entry.question,
            "acceptedAnswer": {"@type": "Answer", "text": plain(entry.answer)},
        }
        for entry in content.faq
    ]
    return {**_CONTEXT, "@type": "FAQPage", "mainEntity": questions}
