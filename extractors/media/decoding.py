"""Frames from a keyframe on, with PyAV, and the arrays that they become. All of it runs in a worker."""

from collections.abc import Iterator
from itertools import chain

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from extractors.media.colour import to_standard_range
from extractors.media.probe import Media
from extractors.media.seeking import decode, packets_from, stored_until
from extractors.media.timeline import stamp_of


def frames_from(
    media: Media, container: InputContainer, stream: av.VideoStream, keyframe: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each frame with its stamp, from the keyframe that has this one."""
    reading = packets_from(media, container, stream, keyframe)
    first = next((one for one in stored_until(reading, keyframe) if stamp_of(one, media) == keyframe), None)
    if first is not None:
        yield from (one for one in decode(media, stream, chain([first], reading)) if one[0] >= keyframe)


def picture_of(
    frame: av.VideoFrame, scaler: VideoReformatter, size: tuple[int, int], rotation: int
) -> np.ndarray:
    """(height, width, 3) RGB uint8, upright."""
    width, height = size[::-1] if rotation % 180 else size
    scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="BILINEAR", threads=1)
    picture = to_standard_range(scaled.to_ndarray(), frame.color_trc)
    return np.ascontiguousarray(np.rot90(picture, rotation // 90))
