"""Frames at given times on the player's clock, for thumbnails and for extractors that want many."""

import sys
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import pairwise
from types import ModuleType

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from extractors.cache import Cache, fingerprint
from extractors.errors import InputError
from extractors.media.decoding import frames_from, picture_of
from extractors.media.probe import Media, damaged, open_container, packets
from extractors.media.seeking import open_video
from extractors.media.timeline import Timeline, read_timeline
from extractors.runtime.worker import WorkerError, run_isolated

DECORD_LONGEST_SECONDS = 600
"""decord reads through the whole file each time it opens one."""


def load_timeline(media: Media, content: str | None = None) -> Timeline:
    """Cached under the file's fingerprint, which a caller who has it can pass as `content`."""
    if not media.has_video:
        raise InputError(f"{media.path.name} has no picture; choose a video.")
    media.check_unchanged()
    key = (content or fingerprint(media.path), {"timeline": 3, "stream": media.video_stream}, "timeline")
    if stored := Cache().load(*key):
        return Timeline(**stored)
    try:
        timeline = run_isolated(read_timeline, media, timeout=120 + media.path.stat().st_size / 5e6)
    except WorkerError:
        raise damaged(media.path) from None
    Cache().save(*key, asdict(timeline))
    return timeline


def read_frames(
    media: Media, times: Sequence[float] | np.ndarray, size: tuple[int, int], timeline: Timeline | None = None
) -> np.ndarray:
    """(n, height, width, 3) uint8: what a player shows at each time, upright, squashed to (width, height)."""
    timeline = timeline or load_timeline(media)
    if not len(times):
        return np.zeros((0, size[1], size[0], 3), np.uint8)
    frames, order = np.unique(timeline.shown_at(np.asarray(times, float)), return_inverse=True)
    try:
        pictures = run_isolated(_read, media, timeline, frames, size, timeout=120 + 10 * len(frames))
    except WorkerError:
        raise damaged(media.path) from None
    return pictures[order]


def _read(media: Media, timeline: Timeline, frames: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    media.check_unchanged()
    read = read_with_decord if _suits_decord(media, timeline) else read_with_pyav
    return read(media, timeline, frames, size)


def _suits_decord(media: Media, timeline: Timeline) -> bool:
    """decord ignores edit lists and HDR, may pick another track, refuses files with no duration, and is
    several frames late around the keyframes of open groups, which x265 makes by default.
    """
    if "mp4" not in media.container or media.duration > DECORD_LONGEST_SECONDS or media.cut_off:
        return False
    with open_container(media.path) as container:
        video, *others = container.streams.video
        is_plain = not others and not media.rotation and not media.hdr
        is_whole = timeline.times[0] >= 0 and video.frames == len(timeline.times)
        return is_plain and is_whole and not _has_open_groups(packets(container, video))


def _has_open_groups(stored: Iterable[av.Packet]) -> bool:
    """Whether a frame that is stored after a keyframe is shown before it."""
    return any(a.is_keyframe and (b.pts or 0) < (a.pts or 0) for a, b in pairwise(stored))


def import_decord() -> ModuleType:
    """Hides torch's CUDA libraries, all of which decord would load: 650 MB, and a crash in later maths."""
    nvidia = sys.modules.get("nvidia")
    sys.modules["nvidia"] = None  # type: ignore[assignment]
    try:
        import decord
    finally:
        del sys.modules["nvidia"]
        if nvidia:
            sys.modules["nvidia"] = nvidia
    return decord


def read_with_decord(
    media: Media, timeline: Timeline, frames: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    decord = import_decord()
    try:
        reader = decord.VideoReader(str(media.path), width=size[0], height=size[1], num_threads=1)
        return reader.get_batch(frames.tolist()).asnumpy()
    except (decord.DECORDError, RuntimeError, IndexError, UnicodeError):
        # It gives up at damage that PyAV steps over, and at a name that is not UTF-8.
        return read_with_pyav(media, timeline, frames, size)


def read_with_pyav(media: Media, timeline: Timeline, frames: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A damaged frame gives way to the next that is not, and a cut-off video holds its last picture."""
    pictures = np.zeros((len(frames), size[1], size[0], 3), np.uint8)
    keyframes, scaler = timeline.stamps[timeline.keyframe_before(frames)], VideoReformatter()
    with open_video(media) as (container, stream):
        for keyframe in np.unique(keyframes).tolist():
            waiting, frame = deque(np.flatnonzero(keyframes == keyframe)), None
            for stamp, frame in frames_from(media, container, stream, keyframe):
                while waiting and timeline.stamps[frames[waiting[0]]] <= stamp:
                    pictures[waiting.popleft()] = picture_of(frame, scaler, size, media.rotation)
                if not waiting:
                    break
            if waiting and frame is not None:
                pictures[list(waiting)] = picture_of(frame, scaler, size, media.rotation)
    return pictures
