"""Every frame's time and compressed size, read without decoding, and which frames are worth looking at."""

import math
from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np

from extractors.errors import InputError
from extractors.media.probe import Media, damaged, open_container, packets

HEAVY_PIXELS_PER_SECOND = 10e6
"""Above this (360p at 30 fps is below), decoding costs as much as the model, and short cuts pay."""
UNDEBLOCKED_FRAMES = 360
GLANCE_STEPS = 3
WHOLE_STEPS = 40
"""A search reads every step of a video this short."""
SHORT_STEPS = 150
"""A video this short is scored in one piece, so a close look has only to place boundaries."""
KEYFRAME_GAP_SECONDS = 4.05
SHORTEST_SHOT_SECONDS = 2.5
CUT_BYTES_RATIO, KNOWN_CUT_BYTES_RATIO = 2.0, 1.8
"""The jump that betrays a cut, and the one that places a cut which the pictures have shown."""
CUT_KEYFRAME_SHARE = 0.4
RESTART_FRAMES = 12
"""Neither reordered frames nor a few damaged stamps go back in time for this long."""
TOLERANCE_SECONDS = 1e-4


@dataclass(frozen=True)
class Timeline:
    """One entry for each frame, in the order shown. Frames that an edit list hides have negative times."""

    stamps: np.ndarray
    """In the stream's own time base."""
    times: np.ndarray
    sizes: np.ndarray
    is_key: np.ndarray

    @cached_property
    def keyframes(self) -> np.ndarray:
        return np.flatnonzero(self.is_key)

    @cached_property
    def jumps(self) -> np.ndarray:
        """How many times as large each predicted frame is as any of the second before it; 0 for a keyframe.

        At a cut nothing can be predicted, so the frame is far larger than those before it.
        """
        second = max(1, round(len(self.times) / max(np.ptp(self.times), 1)))
        predicted = np.where(self.is_key, 0, self.sizes)
        padded = np.concatenate([np.full(second, predicted.max()), predicted])
        recent = np.lib.stride_tricks.sliding_window_view(padded, second)[:-1].max(axis=1)
        return predicted / np.maximum(recent, 1)

    def shown_at(self, seconds: np.ndarray | float) -> np.ndarray:
        """The frames that a player shows at these times."""
        first = min(int(np.searchsorted(self.times, -TOLERANCE_SECONDS)), len(self.times) - 1)
        return np.maximum(np.searchsorted(self.times, np.add(seconds, TOLERANCE_SECONDS), "right") - 1, first)

    def keyframe_before(self, frames: np.ndarray | int) -> np.ndarray:
        """Where decoding must start to reach these frames."""
        return self.keyframes[np.searchsorted(self.keyframes, frames, "right") - 1]


def read_timeline(media: Media) -> Timeline:
    """Reads the whole file once. Call it in a worker."""
    with open_container(media.path) as container:
        stream = container.streams[media.video_stream or 0]
        rows = np.fromiter(
            (
                (stamp, packet.size, packet.is_keyframe)
                for packet in packets(container, stream)
                if (stamp := stamp_of(packet, media)) is not None
            ),
            dtype=(np.int64, 3),
        )
        tick = float(stream.time_base or 0)
    if not len(rows):
        raise damaged(media.path)
    if _starts_again(rows[:, 0]):
        raise InputError(
            f"{media.path.name} holds recordings whose times start again, so a time in it is ambiguous; "
            "join them with `ffmpeg -i FILE -c copy whole.mkv`."
        )
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    rows = rows[rows[:, 2].argmax() :]  # A recording may begin between keyframes.
    rows[0, 2] = True
    origin = rows[0, 0] * tick if media.container == "avi" else media.origin  # AVI only counts frames.
    return Timeline(rows[:, 0], rows[:, 0] * tick - origin, rows[:, 1], rows[:, 2].astype(bool))


def _starts_again(stamps: np.ndarray) -> bool:
    """Whether a run of packets comes wholly before the run that is stored ahead of it."""
    if len(stamps) < 2 * RESTART_FRAMES:
        return False
    runs = np.lib.stride_tricks.sliding_window_view(stamps, RESTART_FRAMES)
    return bool((runs[RESTART_FRAMES:].max(axis=1) < runs[:-RESTART_FRAMES].min(axis=1)).any())


def lacks_show_times(media: Media) -> bool:
    """Such packets are timed in decoding order, so frames take the times in the order they appear."""
    return media.container in ("avi", "asf") and media.video_codec in ("h264", "hevc")


def stamp_of(packet: av.Packet, media: Media) -> int | None:
    return packet.dts if lacks_show_times(media) else packet.pts


def is_heavy(media: Media, timeline: Timeline) -> bool:
    return media.width * media.height * len(timeline.times) / media.duration > HEAVY_PIXELS_PER_SECOND


def can_skip_deblocking(media: Media, timeline: Timeline) -> bool:
    """The error grows from frame to frame until the next keyframe, and is known to stay small only here."""
    longest = np.diff([*timeline.keyframes, len(timeline.times)]).max()
    return media.video_codec in ("h264", "hevc") and bool(longest <= UNDEBLOCKED_FRAMES)


def count_steps(duration: float) -> int:
    """Step i is second [i, i + 1). A last sliver of a second is too short to be one."""
    return max(1, math.ceil(duration - 0.1))


def choose_frames(timeline: Timeline, duration: float, *, prefer_keyframes: bool) -> np.ndarray:
    """The frame that stands for each step: the one at its middle, or a keyframe within it."""
    starts = np.arange(count_steps(duration))
    frames = timeline.shown_at((starts + np.minimum(starts + 1, duration)) / 2)
    if prefer_keyframes:
        times = timeline.times[timeline.keyframes] + TOLERANCE_SECONDS
        for index in np.argsort(-abs(times % 1 - 0.5), kind="stable"):  # The most central is written last.
            if 0 <= times[index] < len(frames):
                frames[int(times[index])] = timeline.keyframes[index]
    return frames


def choose_glance(timeline: Timeline, frames: np.ndarray, *, prefer_keyframes: bool) -> np.ndarray:
    """The steps of a first look: cheap to decode, and so close that 3 s seldom fit between two."""
    if not prefer_keyframes:
        return np.arange(min(1, len(frames) - 1), len(frames), GLANCE_STEPS)
    times, cheap = timeline.times[frames], timeline.is_key[frames]
    glance = [0]
    while (last := glance[-1]) + GLANCE_STEPS < len(frames):
        ahead = range(last + 2, min(last + GLANCE_STEPS + 2, len(frames)))
        near = [step for step in ahead if cheap[step] and times[step] - times[last] <= KEYFRAME_GAP_SECONDS]
        glance.append(max(near, default=last + GLANCE_STEPS))
    return np.union1d(glance, _unseen_shots(timeline, times, times[glance])).astype(int)


def seems_edited(timeline: Timeline) -> bool:
    """Cuts show as oversized packets, or as keyframes that the encoder put in ahead of their turn."""
    gaps = np.diff(timeline.keyframes)
    return bool(len(_likely_cuts(timeline)) or (gaps < 0.9 * gaps.max(initial=0)).any())


def guess_cut(timeline: Timeline, start: float, end: float) -> float:
    """When the shot changes in (start, end], given that it does; NaN if nothing shows it."""
    frames = np.arange(*(timeline.shown_at(np.array([start, end])) + 1))
    keyframes, predicted = frames[timeline.is_key[frames]], frames[~timeline.is_key[frames]]
    if len(predicted):
        largest = predicted[timeline.sizes[predicted].argmax()]
        if timeline.jumps[largest] > KNOWN_CUT_BYTES_RATIO:
            return float(timeline.times[largest])
    return float(timeline.times[keyframes[0]]) if len(keyframes) == 1 else np.nan


def _unseen_shots(timeline: Timeline, step_times: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A step in each shot that would fit between two glances."""
    cuts = _likely_cuts(timeline)
    before = np.concatenate([[-np.inf], seen])
    unseen = []
    for gap in np.unique(inside := np.searchsorted(seen, cuts, "right")):
        first, last = cuts[np.flatnonzero(inside == gap)[[0, -1]]]
        # A shot may also end at the keyframe that the next glance lands on.
        if (
            max(last, seen[gap] if gap < len(seen) else last) - max(first, before[gap])
            >= SHORTEST_SHOT_SECONDS
        ):
            unseen.append(min(np.searchsorted(step_times, first + 0.2), len(step_times) - 1))
    return np.array(unseen, int)


def _likely_cuts(timeline: Timeline) -> np.ndarray:
    is_large = timeline.sizes > CUT_KEYFRAME_SHARE * np.median(timeline.sizes[timeline.keyframes])
    return timeline.times[is_large & (timeline.jumps > CUT_BYTES_RATIO)]
