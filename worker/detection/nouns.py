"""Find what an English counting question asks for, in the singular that a detector expects."""

import re

_ASKING = re.compile(
    r"\b(?:how many|number of|count(?! (?:the )?(?:total )?(?:number|how))(?: all)?)\s+([^?.,:;!\n]+)"
)
_LEADING = frozenset(["of", "the", "these", "those", "all", "total", "different", "distinct", "individual"])
_ENDING = frozenset(
    """are is was were do does did can could will would have has there here in on at inside within across
    near under above below behind with that which who you appear appears exist shown visible present
    pictured depicted seen""".split()  # noqa: SIM905
)
_NOT_OBJECTS = frozenset(["", "them", "it", "times", "more", "fewer", "carefully"])
_LONGEST_PHRASE = 6

_IRREGULAR = {
    "people": "person",
    "children": "child",
    "mice": "mouse",
    "geese": "goose",
    "feet": "foot",
    "teeth": "tooth",
    "oxen": "ox",
    "cacti": "cactus",
    "specimen": "specimen",
    "ramen": "ramen",
}
_UNCHANGED = frozenset(
    """scissors jeans pants shorts trousers sunglasses eyeglasses goggles pliers headphones series species
    bus cactus octopus walrus lens canvas""".split()  # noqa: SIM905
)
_ENDINGS = [
    (
        r"(cookie|movie|brownie|smoothie|hoodie|beanie|zombie|selfie|veggie|magpie|necktie|bowtie|\b.ie)s",
        r"\1",
    ),
    (r"(mustache|moustache|quiche|niche)s", r"\1"),
    (r"(kni|wi)ves", r"\1fe"),
    (r"(lea|loa|el|al|ol|ar|hoo)(?<!\bval)ves", r"\1f"),
    (r"(tomato|potato|mango|hero|flamingo|domino|buffalo|volcano|mosquito)es", r"\1"),
    (r"(bus|cactus|octopus|walrus|lotus|iris|lens|canvas|ss|sh|ch|zz)es", r"\1"),
    (r"((?<!\ba)x)es", r"\1"),
    (r"ies", "y"),
    (r"men", "man"),
    (r"(?<!s)s", ""),
]


def counted_object(question: str) -> str | None:
    """The noun phrase after "how many", "number of" or "count", without any clause that follows it."""
    for match in _ASKING.finditer(question.lower()):
        words: list[str] = []
        for word in match[1].split():
            if word in _ENDING:
                break
            if words or word not in _LEADING:
                words.append(word)
        if " ".join(words) in _NOT_OBJECTS or len(words) > _LONGEST_PHRASE:
            continue
        # In "slices of pizza" the plural comes first.
        head = words.index("of") - 1 if "of" in words else len(words) - 1
        words[head] = _singular(words[head])
        return " ".join(words)
    return None


def _singular(word: str) -> str:
    if word in _UNCHANGED:
        return word
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    for plural, singular in _ENDINGS:
        changed, found = re.subn(f"{plural}$", singular, word)
        if found:
            return changed
    return word
