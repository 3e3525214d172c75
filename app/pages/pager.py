"""Long lists on a page, and the query values that choose from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from app.web.paging import Rows

T = TypeVar("T")

BlankIsNone = BeforeValidator(lambda value: None if value == "" else value)
"""A form sends the filters that were left alone as empty values."""
Search = Annotated[str, Field(max_length=200)]


@dataclass(frozen=True)
class Sheet(Generic[T]):
    rows: Sequence[T]
    number: int
    more: bool


class Paged(BaseModel):
    page: int = Field(1, ge=1, le=1_000_000)

    def window(self, query: Rows, size: int) -> Rows:
        """One row more than a page tells whether another follows, without counting them all."""
        return query.offset((self.page - 1) * size).limit(size + 1)

    def sheet(self, rows: Sequence[T], size: int) -> Sheet[T]:
        return Sheet(rows[:size], self.page, len(rows) > size)
