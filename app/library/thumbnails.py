"""A small picture of a moment in a file."""

import base64
import io
from functools import lru_cache
from pathlib import Path

from PIL import Image

from extractors.media.frames import load_timeline, read_frames
from extractors.media.probe import probe

SIDE = 480


def thumbnail(path: Path, seconds: float) -> str | None:
    """A data address; None for a file of sound alone."""
    return _thumbnail(path, path.stat().st_mtime_ns, seconds)


@lru_cache(maxsize=256)
def _thumbnail(path: Path, version: int, seconds: float) -> str | None:
    media = probe(path)
    if not media.has_video:
        return None
    timeline = load_timeline(media)
    keyframes = timeline.times[timeline.keyframes]
    if len(near := keyframes[abs(keyframes - seconds) <= 0.5]):
        seconds = near[-1]  # It needs no other frame decoded.
    scale = min(SIDE / max(media.width, media.height), 1)
    size = tuple(max(2 * round(scale * side / 2), 2) for side in (media.width, media.height))
    jpeg = io.BytesIO()
    Image.fromarray(read_frames(media, [seconds], (size[0], size[1]))[0]).save(jpeg, "JPEG", quality=82)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
