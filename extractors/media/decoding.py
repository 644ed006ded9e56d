"""Decoding just enough of a video, with PyAV, to reach chosen frames. All of it runs in a worker."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from extractors.media.colour import to_standard_range
from extractors.media.probe import Media
from extractors.media.seeking import decode, open_video, packets_from, stored_until
from extractors.media.timeline import lacks_show_times, stamp_of

CHANGE_ROWS, CHANGE_COLUMNS = 18, 64
"""The grid of points at which consecutive frames are compared."""


@dataclass(frozen=True)
class DecodeRun:
    """Frames that are decoded in one go, from a keyframe. All are given by their stamps."""

    keyframe: int
    wanted: tuple[int, ...]
    last: int


@dataclass(frozen=True)
class Decoded:
    stamp: int
    picture: np.ndarray | None
    """(height, width, 3) uint8 and upright, for a wanted frame."""
    changes: dict[int, float]
    """For each frame passed on the way, how much it differs from the one before, from 0 to 1."""


def decode_runs(
    media: Media, runs: list[DecodeRun], size: tuple[int, int], hurry: bool = False, deblock: bool = True
) -> Iterator[Decoded]:
    """Yields each wanted frame, and each run's last. One that is damaged gives way to the next that is not.

    `hurry` leaves out the frames that no other depends on. Most of what `deblock` does is lost anyway
    when the picture is shrunk.
    """
    media.check_unchanged()
    scaler = VideoReformatter()
    with open_video(media) as (container, stream):
        stream.codec_context.thread_count = 1  # Whole runs in parallel waste less than threads do.
        if not deblock:
            stream.codec_context.options = {"skip_loop_filter": "all"}
        for run in runs:
            waiting = deque(sorted({*run.wanted, run.last}))
            changes: dict[int, float] = {}
            previous = None
            for stamp, frame in decode(media, stream, _packets_of(run, media, container, stream, hurry)):
                if stamp < run.keyframe:
                    continue
                last_frame, sample = frame, _brightness_sample(frame)
                if previous is not None and previous.shape == sample.shape and stamp <= run.last:
                    changes[stamp] = float(np.abs(sample - previous).sum() / sample.size)
                previous = sample
                while waiting and waiting[0] <= stamp:
                    due = waiting.popleft()
                    picture = _picture(frame, scaler, size, media.rotation) if due in run.wanted else None
                    yield Decoded(due, picture, changes)
                    changes = {}
                if not waiting:
                    break
            if previous is not None:  # A cut-off video holds its last picture.
                for due in waiting:
                    yield Decoded(due, _picture(last_frame, scaler, size, media.rotation), changes)


def _packets_of(
    run: DecodeRun, media: Media, container: InputContainer, stream: av.VideoStream, hurry: bool
) -> Iterator[av.Packet]:
    """Ends as soon as it can. With `hurry`, it tells the decoder before each packet whether to skip it."""
    reading = packets_from(media, container, stream, run.keyframe)
    first = next(
        (one for one in stored_until(reading, run.keyframe) if stamp_of(one, media) == run.keyframe), None
    )
    if first is None:
        return
    in_turn = lacks_show_times(media)
    needed = {*run.wanted, run.last}
    for packet in chain([first], reading):
        needed.discard(packet.pts)
        is_wanted = packet.pts == run.last or packet.pts in run.wanted
        stream.codec_context.skip_frame = "NONREF" if hurry and not in_turn and not is_wanted else "DEFAULT"
        yield packet
        if not in_turn and not needed and _nothing_earlier_follows(packet, run):
            return


def _nothing_earlier_follows(packet: av.Packet, run: DecodeRun) -> bool:
    return run.last == run.keyframe or (packet.dts is not None and packet.dts >= run.last)


def _brightness_sample(frame: av.VideoFrame) -> np.ndarray:
    """A coarse grid read straight off the luma plane, which costs far less than scaling the frame."""
    if not frame.format.name.startswith(("yuv4", "yuvj4")):
        frame = frame.reformat(CHANGE_COLUMNS, CHANGE_ROWS, "gray")
    plane, bits = frame.planes[0], frame.format.components[0].bits
    luma: np.ndarray = np.frombuffer(cast(bytes, plane), np.uint8 if bits <= 8 else np.uint16).reshape(
        plane.height, -1
    )
    down, across = max(1, plane.height // CHANGE_ROWS), max(1, plane.width // CHANGE_COLUMNS)
    return luma[down // 2 :: down, across // 2 : plane.width : across] * np.float32(1 / (2**bits - 1))


def _picture(
    frame: av.VideoFrame, scaler: VideoReformatter, size: tuple[int, int], rotation: int
) -> np.ndarray:
    width, height = size[::-1] if rotation % 180 else size
    scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="BILINEAR", threads=1)
    picture = to_standard_range(scaled.to_ndarray(), frame.color_trc)
    return np.ascontiguousarray(np.rot90(picture, rotation // 90))
