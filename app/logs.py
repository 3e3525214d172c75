"""Logging, the same in every process."""

import logging

_TALKATIVE = ("alembic", "celery", "httpx", "httpx2", "kombu")


def configure(level: int = logging.INFO) -> None:
    logging.basicConfig(
        level=level, format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S", force=True
    )
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(max(level, logging.WARNING))
