"""Reading a served page in a test."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

_VOID = {"img", "input", "meta", "link", "br", "wbr", "hr"}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def descendants(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.descendants()

    def all(self, selector):
        """The descendants that match `tag`, `.class` or `tag.class`."""
        tag, _, name = selector.partition(".")
        return [
            element
            for element in self.descendants()
            if tag in {"", element.tag} and (not name or name in element.attributes.get("class", "").split())
        ]

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    @property
    def raw_text(self):
        return "".join(child if isinstance(child, str) else child.raw_text for child in self.children)

    @property
    def text(self):
        return " ".join(self.raw_text.split())


class _Builder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            assert self.open.pop().tag == tag, f"</{tag}> closes nothing at line {self.getpos()[0]}"

    def handle_data(self, text):
        self.open[-1].children.append(text)


def parse(html):
    builder = _Builder()
    builder.feed(html)
    return builder.open[0]


def read(client, address, status=200, **options):
    response = client.get(address, **options)
    assert response.status_code == status, response.text[-2000:]
    assert response.headers["content-type"].startswith("text/html")
    return parse(response.text)
