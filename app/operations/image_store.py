"""The image store as a whole. `app.tracks.images` handles its images one at a time."""

import re
from collections.abc import Iterator
from typing import Any

import fsspec

from app.settings import settings

_IMAGE = re.compile(r"([0-9a-f]{2})/(\1[0-9a-f]{62})$")


def opened() -> tuple[Any, str]:
    """The file system, and the store's root in it."""
    store, root = fsspec.core.url_to_fs(settings().storage)
    return store, root.rstrip("/")


def hashes() -> Iterator[str]:
    """Every stored image. The drafts of unfinished writes, and other programs' files, are passed over."""
    store, root = opened()
    store.invalidate_cache()
    # `walk` and `find` would pass over a folder that cannot be listed, and the backup would lack its images.
    for folder in sorted(store.ls(root, detail=False) if store.exists(root) else ()):
        if re.search(r"/[0-9a-f]{2}/?$", folder):
            yield from (
                image[2] for path in sorted(store.ls(folder, detail=False)) if (image := _IMAGE.search(path))
            )
