"""A badge as SVG."""

import unicodedata
from xml.etree.ElementTree import Element

from app.exports import xml_text
from app.exports.badges import Badge
from app.exports.xml_text import add

_HEIGHT = 20
_PADDING = 6
_LABEL_COLOR = "3d444d"
_FONTS = "Verdana,'DejaVu Sans',sans-serif"


def draw(badge: Badge) -> bytes:
    left, right = (_width(text) + 2 * _PADDING for text in (badge.label, badge.message))
    spoken = f"{badge.label}: {badge.message}"
    size = {"width": str(left + right), "height": str(_HEIGHT)}
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img", "aria-label": spoken} | size)
    add(svg, "title", spoken)
    add(add(svg, "clipPath", id="corners"), "rect", rx=4, **size)
    body = add(svg, "g", clip_path="url(#corners)", font_family=_FONTS, font_size=11)
    halves = ((0, left, _LABEL_COLOR, badge.label), (left, right, badge.color, badge.message))
    for start, width, color, text in halves:
        add(body, "rect", x=start, width=width, height=_HEIGHT, fill=f"#{color}")
        # The viewer's font is unknown, so `textLength` fits the text to the estimated width.
        add(body, "text", text, x=start + _PADDING, y=14, fill="#fff", textLength=width - 2 * _PADDING)
    return xml_text.document(svg)


def _width(text: str) -> int:
    return max(1, round(sum(map(_character_width, text))))


def _character_width(character: str) -> float:
    """Roughly, in pixels at 11 px."""
    if character in "ijlI.,:;'|! ":
        return 3.6
    if character in "frt()[]-/":
        return 4.7
    if character in "mMW%@…" or unicodedata.east_asian_width(character) in "WF":
        return 11
    return 7.8 if character.isupper() or character == "w" else 6.7
