"""What the user is looking for: a sentence or a picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex
from PIL import Image, ImageOps

from extractors.environment import number
from extractors.errors import InputError
from extractors.runtime.worker import WorkerError, run_isolated

MAX_CHARACTERS = 1000
PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM")
"""Pillow knows others, such as PostScript, for which it runs another program."""
PICTURE_SECONDS = 30
LONGEST_SIDE = 2048
"""Far more than the model looks at."""

QueryLike = str | Path | np.ndarray | Image.Image


@dataclass(frozen=True)
class Query:
    text: str
    """The sentence, or a name for the picture."""
    picture: np.ndarray | None = None
    """(height, width, 3) RGB."""
    second_look: bool = False
    """Whether the best candidates are to be checked before the answer is given."""

    @classmethod
    def parse(cls, query: QueryLike) -> "Query":
        """A string is a sentence; a path, an array or a PIL image is a picture."""
        if not isinstance(query, str):
            return cls(query.name if isinstance(query, Path) else "picture", read_picture(query))
        text = " ".join(query.encode(errors="replace").decode().split())
        if not regex.search(r"[\p{L}\p{N}\p{So}]", text):  # A letter, a digit or an emoji.
            raise InputError(
                "The query is empty, or has no words: describe the moment that you are looking for."
            )
        if len(text) > (most := int(number("SCRUBLESS_MAX_QUERY_CHARACTERS", MAX_CHARACTERS))):
            raise InputError(f"The query has {len(text):,} characters: shorten it to {most:,}.")
        return cls(text)


def read_picture(picture: Path | np.ndarray | Image.Image) -> np.ndarray:
    """A file is decoded in a worker, as a video is, so that a damaged one costs one search."""
    try:
        if isinstance(picture, Path):
            return run_isolated(_read_file, picture.absolute(), timeout=PICTURE_SECONDS)
        return _as_shown(Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture)
    except (OSError, TypeError, ValueError, SyntaxError, Image.DecompressionBombError, WorkerError) as error:
        name = picture if isinstance(picture, Path) else "The picture"
        cause = "it is damaged" if isinstance(error, WorkerError) else error
        raise InputError(f"{name} cannot be read as an image ({cause}): give a JPEG or PNG file.") from error


def _read_file(path: Path) -> np.ndarray:
    Image.init()
    with Image.open(path, formats=[name for name in PICTURE_FORMATS if name in Image.OPEN]) as image:
        return _as_shown(image)


def _as_shown(image: Image.Image) -> np.ndarray:
    """Upright, and white where it is transparent."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"))
