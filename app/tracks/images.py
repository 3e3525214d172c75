"""The image of an item: drawn on demand, or read from the store by its hash."""

import io
import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import fsspec
from PIL import Image

from app.settings import settings
from countboard import generators
from countboard.images import open_image
from countboard.items import Item


def _locate(sha256: str) -> tuple[Any, str]:
    store, root = fsspec.core.url_to_fs(settings().storage)
    return store, f"{root.rstrip('/')}/{sha256[:2]}/{sha256}"


def store_file(sha256: str, file: Path) -> None:
    _put(sha256, lambda store, draft: store.put_file(str(file), draft))


def store_bytes(sha256: str, data: bytes) -> None:
    _put(sha256, lambda store, draft: store.pipe_file(draft, data))


def _put(sha256: str, write: Callable[[Any, str], object]) -> None:
    """Copy an image into the store. It appears whole or not at all."""
    store, path = _locate(sha256)
    if store.exists(path):
        return
    store.makedirs(path.rpartition("/")[0], exist_ok=True)
    draft = f"{path}.{secrets.token_hex(4)}.part"
    try:
        write(store, draft)
        store.mv(draft, path)
    finally:
        if store.exists(draft):
            store.rm_file(draft)


def stored_bytes(sha256: str) -> bytes:
    store, path = _locate(sha256)
    data: bytes = store.cat_file(path)
    return data


def load_image(item: Item) -> Image.Image:
    return generators.draw(item.drawing) if item.drawing else open_image(stored_bytes(item.image))


def image_bytes(item: Item) -> bytes:
    """A PNG or JPEG file with the very pixels of `load_image`."""
    if not item.drawing:
        return stored_bytes(item.image)
    file = io.BytesIO()
    generators.draw(item.drawing).save(file, "PNG", compress_level=3)
    return file.getvalue()


def with_files(items: Iterable[Item]) -> Iterator[tuple[Item, bytes]]:
    """Each item with its `image_bytes`, made once for neighbours that share an image."""
    for _, sharing in itertools.groupby(items, key=lambda item: item.image):
        data = None
        for item in sharing:
            data = data or image_bytes(item)
            yield item, data


def media_type(data: bytes) -> str:
    return "image/png" if data.startswith(b"\x89PNG") else "image/jpeg"
