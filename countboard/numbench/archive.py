"""An uploaded zip of generated images.

Image 1 of the prompt p000007 is `p000007_1.png`, or `p000007/1.png`, in any folder. A file of any content
named `p000007_1.refused` marks that image as refused, and `p000007.refused` all of the prompt's images.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import IO

from countboard import images, limits
from countboard.archives import Zip, is_zip
from countboard.errors import FileProblem
from countboard.images import NormalImage
from countboard.numbench.prompts import IMAGES_PER_PROMPT
from countboard.tables.rows import storable

_REFUSED = ".refused"
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")
_NUMBERS = range(1, IMAGES_PER_PROMPT + 1)
_MOST_NAMED = 10


class ImageArchive:
    def __init__(self, stream: IO[bytes], file_name: str) -> None:
        """Refuses a file that is no zip, or that has a path which leaves it. The stream must stay open."""
        self._label = storable(file_name)
        if not is_zip(stream):
            raise FileProblem(f"{self._label} is not a zip. Zip the folder of images.")
        # Images hardly shrink in a zip, and all that it unpacks to is kept.
        self._zip = Zip(stream, self._label, limit=2 * limits.MAX_IMAGE_UPLOAD_BYTES)
        self._files: dict[tuple[str, int], list[str]] = defaultdict(list)
        for name in self._zip.names:
            for place in _places(name):
                self._files[place].append(name)

    def check(
        self, prompt_ids: Iterable[str], keep: Callable[[str, int, NormalImage | None], None] | None = None
    ) -> int:
        """Decode every image that these prompts need, and return how many are marked as refused.

        Raises FileProblem with the names at fault. Files for other prompts are left unread.
        `keep` gets the prompt's id, the number and the image of each that is not at fault.
        """
        problems: list[str] = []
        refused = faults = 0
        for prompt_id in prompt_ids:
            for number in _NUMBERS:
                try:
                    image = self.image(prompt_id, number)
                except FileProblem as problem:
                    faults += 1
                    if faults <= _MOST_NAMED:
                        problems.append(str(problem))
                    continue
                refused += image is None
                if keep:
                    keep(prompt_id, number, image)
        if not faults:
            return refused
        if faults > _MOST_NAMED:
            problems.append(f"There are {faults - _MOST_NAMED:,} more.")
        raise FileProblem(
            f"{self._label} lacks {faults:,} of the images that the track needs. {' '.join(problems)} "
            f"Give each prompt the images ID_1 to ID_{IMAGES_PER_PROMPT}, or a file such as ID_1{_REFUSED} "
            "for one that the generator refused."
        )

    def image(self, prompt_id: str, number: int) -> NormalImage | None:
        """A prompt's image, numbered from 1, or None for a refusal."""
        names = self._files.get((prompt_id.lower(), number), [])
        if not names:
            raise FileProblem(f"{prompt_id}_{number}.png is missing.")
        if all(name.lower().endswith(_REFUSED) for name in names):
            return None
        if len(names) > 1:
            raise FileProblem(
                f"{names[0]!r} and {names[1]!r} are both image {number} of {prompt_id}. Keep one."
            )
        data = self._zip.read(names[0], limits.MAX_IMAGE_BYTES)
        try:
            return images.normalise(data)
        except FileProblem as problem:
            raise FileProblem(f"{names[0]!r}: {problem}") from problem


def _places(name: str) -> list[tuple[str, int]]:
    """The prompts and image numbers that a file's name can stand for."""
    path, suffix = posixpath.splitext(name.lower())
    if suffix not in (*_IMAGE_SUFFIXES, _REFUSED):
        return []
    places = []
    if numbered := re.search(r"(?:^|/)([^/]+)[_/-]([0-9]{1,3})$", path):
        places.append((numbered[1], int(numbered[2])))
    if suffix == _REFUSED:
        places += [(posixpath.basename(path), number) for number in _NUMBERS]
    return places
