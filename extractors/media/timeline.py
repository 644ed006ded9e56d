"""Every frame's time, read without decoding."""

from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np

from extractors.errors import InputError
from extractors.media.probe import Media, damaged, open_container, packets

RESTART_FRAMES = 12
"""Neither reordered frames nor a few damaged stamps go back in time for this long."""
TOLERANCE_SECONDS = 1e-4


@dataclass(frozen=True)
class Timeline:
    """One entry for each frame, in the order shown. Frames that an edit list hides have negative times."""

    stamps: np.ndarray
    """In the stream's own time base."""
    times: np.ndarray
    is_key: np.ndarray

    @cached_property
    def keyframes(self) -> np.ndarray:
        return np.flatnonzero(self.is_key)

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
                (stamp, packet.is_keyframe)
                for packet in packets(container, stream)
                if (stamp := stamp_of(packet, media)) is not None
            ),
            dtype=(np.int64, 2),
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
    rows = rows[rows[:, 1].argmax() :]  # A recording may begin between keyframes.
    rows[0, 1] = True
    origin = rows[0, 0] * tick if media.container == "avi" else media.origin  # AVI only counts frames.
    return Timeline(rows[:, 0], rows[:, 0] * tick - origin, rows[:, 1].astype(bool))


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
