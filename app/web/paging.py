"""Lists in pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, Field
from sqlalchemy import Select
from starlette.datastructures import URL

from app.settings import settings
from countboard.limits import MAX_COUNT, MAX_PAGE_SIZE

T = TypeVar("T")
Rows = TypeVar("Rows", bound=Select[*tuple[Any, ...]])


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The address of the next page, or null on the last.")


@dataclass
class Window:
    request: Request
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = 250
    offset: Annotated[int, Query(ge=0, le=MAX_COUNT)] = 0

    def of(self, query: Rows) -> Rows:
        """The query for this page, with one row more to learn whether another page follows."""
        return query.offset(self.offset).limit(self.limit + 1)

    def page(self, items: Sequence[T]) -> Page[T]:
        """The page for the rows that `of` selected."""
        following = self.request.url.include_query_params(offset=self.offset + self.limit)
        if public := settings().public_url:
            following = URL(public).replace(path=following.path, query=following.query)
        return Page(items=list(items[: self.limit]), next=str(following) if len(items) > self.limit else None)

    def page_of_all(self, items: Sequence[T]) -> Page[T]:
        return self.page(items[self.offset : self.offset + self.limit + 1])


Paging = Annotated[Window, Depends()]
