"""The count reader: which count does a reply state?"""

import re
from dataclasses import dataclass

READER_VERSION = 1


@dataclass(frozen=True, slots=True)
class Reading:
    count: int | None
    span: tuple[int, int] | None
    rule: str


def read_count(reply: str, question: str | None = None, object: str | None = None) -> Reading:
    numbers = list(re.finditer(r"\d+", reply))
    if len(numbers) == 1 and len(numbers[0][0]) < 10:
        return Reading(int(numbers[0][0]), numbers[0].span(), "only-number")
    return Reading(None, None, "no-count")


read_cut_off = read_count
