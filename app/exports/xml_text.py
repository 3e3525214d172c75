"""Writing XML that parses whatever its text holds."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

# XML 1.0 has no way to write these, not even as references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    """Add a child. An underscore in an attribute's name stands for a hyphen."""
    child = SubElement(
        parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    )
    child.text = text
    return child


def document(root: Element) -> bytes:
    text = _FORBIDDEN.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
