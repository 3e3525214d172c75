"""Drawing and preprocessing the next images while the model is busy."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def ahead(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Generator[Result, None, None]:
    """`map`, with the next job done in a thread meanwhile. Only one, since a tiled image is large."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="lookahead")
    started: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            started.append(pool.submit(work, job))
            if len(started) > 1:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
