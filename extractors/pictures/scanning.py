"""Decodes every frame of a stretch of video, and takes a picture for each shot and each change within one."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from extractors.media.decoding import frames_from, picture_of
from extractors.media.probe import Media
from extractors.media.seeking import open_video
from extractors.media.timeline import TOLERANCE_SECONDS, Timeline
from extractors.pictures.likeness import is_worth_a_picture
from extractors.pictures.shots import NEIGHBOUR_SECONDS, Sample, mark_cuts, representative, slices
from extractors.pictures.thumbnails import thumbnail_of

JPEG_QUALITY = 92
HEAVY_PIXELS_PER_SECOND = 10e6
"""Above this (360p at 30 fps is below), decoding costs as much as the encoder does."""
UNDEBLOCKED_FRAMES = 360
HUGE_PIXELS_PER_SECOND = 130e6
"""A second of frames waits to be judged. Above this (1080p at 60 fps is below), they wait shrunk."""
SHRUNK_SIDES = 3


@dataclass(frozen=True)
class Stretch:
    keyframe: int
    """Its stamp."""
    start: float
    """When that keyframe is shown."""
    end: float
    deblock: bool


@dataclass(frozen=True)
class Taken:
    start: float
    """From when it stands for the video."""
    time: float
    is_cut: bool
    thumbnail: np.ndarray
    jpeg: np.ndarray


@dataclass(frozen=True)
class Ending:
    is_cut: bool
    """Whether the next stretch begins with a new shot."""


def stretches(media: Media, timeline: Timeline) -> list[Stretch]:
    """Runs of 8 to 30 s where the keyframes allow, which can be scanned in any order."""
    shortest, deblock = np.clip(media.duration / 32, 8, 30), _needs_deblocking(media, timeline)
    firsts = [int(timeline.keyframe_before(timeline.shown_at(0.0)))]
    for keyframe in timeline.keyframes.tolist():
        if max(timeline.times[firsts[-1]], 0) + shortest <= timeline.times[keyframe] < media.duration - 1:
            firsts.append(keyframe)
    times = [*timeline.times[firsts].tolist(), media.duration]
    return [
        Stretch(int(timeline.stamps[first]), start, end, deblock)
        for first, start, end in zip(firsts, times, times[1:], strict=False)
    ]


def scan(media: Media, stretch: Stretch, side: int) -> Iterator[Taken | Ending | None]:
    """Runs in a worker. It yields None while nothing changes, to show that it is alive."""
    media.check_unchanged()
    scaler, ending = VideoReformatter(), Ending(False)

    def within(marked: Iterator[Sample[av.VideoFrame]]) -> Iterator[Sample[av.VideoFrame]]:
        nonlocal ending
        for sample in marked:
            if sample.seconds >= stretch.end - TOLERANCE_SECONDS:
                ending = Ending(sample.is_cut)
                return
            yield sample

    last = None
    for frames in slices(within(mark_cuts(_samples(media, stretch, side)))):
        first, middle = frames[0], representative(frames)
        frames.clear()  # Frees them before the next slice is decoded.
        if last and not first.is_cut:
            seconds = max(middle.seconds - last.time, middle.seconds_shown)
            if not is_worth_a_picture(middle.thumbnail, last.thumbnail, seconds):
                yield None
                continue
        picture = picture_of(middle.frame, scaler, (side, side), media.rotation)
        last = Taken(first.seconds, middle.seconds, first.is_cut, middle.thumbnail, to_jpeg(picture))
        yield last
    yield ending


def to_jpeg(picture: np.ndarray) -> np.ndarray:
    return cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]


def from_jpeg(jpeg: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1]


def _samples(media: Media, stretch: Stretch, side: int) -> Iterator[Sample[av.VideoFrame]]:
    """Runs on a little past the end, to see whether a cut lies there."""
    cv2.setNumThreads(1)
    scaler, shrinker, shrunk = VideoReformatter(), VideoReformatter(), SHRUNK_SIDES * side
    with open_video(media) as (container, stream):
        stream.codec_context.thread_count = 1  # Whole stretches in parallel waste less than threads do.
        if not stretch.deblock:
            stream.codec_context.options = {"skip_loop_filter": "all"}
        tick = float(stream.time_base or 1)
        timed = (
            (stretch.start + (stamp - stretch.keyframe) * tick, frame)
            for stamp, frame in frames_from(media, container, stream, stretch.keyframe)
        )
        for seconds, until, frame in in_order(timed, media.duration):
            if seconds > stretch.end + NEIGHBOUR_SECONDS / 3:
                return
            if seconds >= -TOLERANCE_SECONDS:  # An edit list hides earlier ones.
                thumbnail = thumbnail_of(frame, scaler)
                if frame.width * frame.height * max(media.frame_rate, 30) > HUGE_PIXELS_PER_SECOND:
                    frame = shrinker.reformat(frame, shrunk, shrunk, interpolation="POINT", threads=1)
                yield Sample(seconds, thumbnail, frame, until - seconds)


def in_order[Frame](timed: Iterable[tuple[float, Frame]], end: float) -> Iterator[tuple[float, float, Frame]]:
    """Each frame, with when it comes and goes. One whose damaged time is out of order is left out."""
    last = -math.inf
    for (seconds, frame), (following, _) in pairwise(chain(timed, [(math.inf, None)])):
        if frame is not None and last < seconds and not last < following < seconds:
            last = seconds
            yield seconds, min(following, end), frame


def _needs_deblocking(media: Media, timeline: Timeline) -> bool:
    """Shrinking a picture undoes most of it. But without it the error grows until the next keyframe."""
    is_heavy = media.width * media.height * len(timeline.times) / media.duration > HEAVY_PIXELS_PER_SECOND
    longest = np.diff([*timeline.keyframes, len(timeline.times)]).max()
    return not (is_heavy and media.video_codec in ("h264", "hevc") and longest <= UNDEBLOCKED_FRAMES)
