"""Decodes every frame of a stretch of video, and takes a picture for each shot and each change within one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from extractors.media.decoding import frames_from, picture_of, thumbnail_of
from extractors.media.probe import Media
from extractors.media.seeking import open_video
from extractors.media.timeline import TOLERANCE_SECONDS, Timeline
from extractors.pictures.likeness import is_worth_a_picture
from extractors.pictures.shots import NEIGHBOUR_SECONDS, Sample, mark_cuts, slices

JPEG_QUALITY = 92
HEAVY_PIXELS_PER_SECOND = 10e6
"""Above this (360p at 30 fps is below), decoding costs as much as the encoder does."""
UNDEBLOCKED_FRAMES = 360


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
    for frames in slices(within(mark_cuts(_samples(media, stretch)))):
        first, middle = frames[0], frames[len(frames) // 2]
        if (
            last
            and not first.is_cut
            and not is_worth_a_picture(middle.thumbnail, last.thumbnail, middle.seconds - last.time)
        ):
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


def _samples(media: Media, stretch: Stretch) -> Iterator[Sample[av.VideoFrame]]:
    """Runs on a little past the end, to see whether a cut lies there."""
    cv2.setNumThreads(1)
    scaler = VideoReformatter()
    with open_video(media) as (container, stream):
        stream.codec_context.thread_count = 1  # Whole stretches in parallel waste less than threads do.
        if not stretch.deblock:
            stream.codec_context.options = {"skip_loop_filter": "all"}
        tick = float(stream.time_base or 1)
        timed = (
            (stretch.start + (stamp - stretch.keyframe) * tick, frame)
            for stamp, frame in frames_from(media, container, stream, stretch.keyframe)
        )
        for seconds, frame in takewhile(lambda one: one[0] <= stretch.end + NEIGHBOUR_SECONDS / 3, timed):
            if seconds >= -TOLERANCE_SECONDS:  # An edit list hides earlier ones.
                yield Sample(seconds, thumbnail_of(frame, scaler), frame)


def _needs_deblocking(media: Media, timeline: Timeline) -> bool:
    """Shrinking a picture undoes most of it. But without it the error grows until the next keyframe."""
    is_heavy = media.width * media.height * len(timeline.times) / media.duration > HEAVY_PIXELS_PER_SECOND
    longest = np.diff([*timeline.keyframes, len(timeline.times)]).max()
    return not (is_heavy and media.video_codec in ("h264", "hevc") and longest <= UNDEBLOCKED_FRAMES)
