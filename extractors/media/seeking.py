"""Every frame of a stretch of video, reached without reading what lies before it. Runs in a worker."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, dropwhile, takewhile
from typing import Any

import av

from extractors.media.probe import Media, open_container, packets
from extractors.media.timeline import lacks_show_times, stamp_of

Span = tuple[float, float]

TICK = Fraction(1, 90_000)
SLACK_SECONDS = 0.0006
"""A frame's time still names that frame when it has been rounded to milliseconds."""
LONGEST_SNAP_SECONDS = 0.1
"""A screen recording may hold a frame for minutes. Such a frame is cut, not taken whole."""


def frames_in(media: Media, span: Span) -> Iterator[av.VideoFrame]:
    """What a player shows in the span, in ticks from its start. The first frame is always at zero."""
    start, end = span
    opening, previous = None, -1
    for seconds, frame in chain(_decoded_from(media, start), [(math.inf, None)]):
        if previous < 0 and (opening is None or seconds <= start + SLACK_SECONDS):
            opening = frame
            continue
        if previous < 0 and opening:
            opening.pts, opening.time_base, previous = 0, TICK, 0
            yield opening
        if frame is None or seconds >= end - SLACK_SECONDS:
            return
        if (ticks := round((seconds - start) / TICK)) > previous:
            frame.pts, frame.time_base, previous = ticks, TICK, ticks
            yield frame


def whole_frames(media: Media, span: Span) -> Span:
    """Widens a span to the edges of its first and last frames."""
    start, end = span
    if not media.has_video:
        return span
    earlier = [time for time in _times_near(media, start) if time <= start + SLACK_SECONDS]
    start = max([0.0, *earlier]) if earlier else start
    later = [time for time in _times_near(media, end) if time >= end - SLACK_SECONDS and time > start]
    return start, min(later, default=end)


def _times_near(media: Media, seconds: float) -> list[float]:
    origin = _origin(media)
    reading = takewhile(
        lambda packet: packet.dts is None or packet.dts * packet.time_base - origin < seconds + 1,
        _packets_from(media, origin, seconds - LONGEST_SNAP_SECONDS),
    )
    times = (_shown_at(packet, media) - origin for packet in reading)
    return [time for time in times if abs(time - seconds) <= LONGEST_SNAP_SECONDS]


def _decoded_from(media: Media, seconds: float) -> Iterator[tuple[float, av.VideoFrame]]:
    origin, in_turn = _origin(media), lacks_show_times(media)
    stamps: deque[int] = deque()
    for packet in _packets_from(media, origin, seconds, flush=True):
        stream: Any = packet.stream
        if packet.size and in_turn:
            stamps.append(packet.dts or 0)
        with suppress(av.FFmpegError):  # The picture before a damaged one stays on screen.
            for frame in stream.decode(packet if packet.size else None):
                if (stamp := stamps.popleft() if stamps else frame.pts) is not None:
                    yield float(stamp * stream.time_base) - origin, frame


def _packets_from(media: Media, origin: float, seconds: float, *, flush: bool = False) -> Iterator[av.Packet]:
    """From a keyframe at or before the time. Some containers seek only roughly, so it tries ever earlier."""
    early = 0.0
    while True:
        with open_container(media.path) as container:
            stream: Any = container.streams[media.video_stream or 0]
            stream.thread_type = "AUTO"
            if early < seconds:
                with suppress(av.FFmpegError):
                    container.seek(round((origin + seconds - early) / stream.time_base), stream=stream)
            reading: Iterator[av.Packet] = packets(container, stream)
            if early < seconds:
                if media.container == "mpeg":  # Times are guessed until a second packet states its own.
                    for _ in range(2):
                        next((packet for packet in reading if packet.pos is not None), None)
                reading = dropwhile(lambda packet: not packet.is_keyframe, reading)
                key = next(reading, None)
                if key is None or _shown_at(key, media) - origin > seconds + SLACK_SECONDS:
                    early = 2 * early + 1
                    continue
                yield key
            yield from reading
            if flush:
                last = av.Packet()
                last.stream = stream
                yield last
            return


def _origin(media: Media) -> float:
    """AVI only counts frames, so its clock starts at the first."""
    if media.container != "avi":
        return media.origin
    times = (_shown_at(packet, media) for packet in _packets_from(media, 0.0, 0.0))
    return next(filter(math.isfinite, times), 0.0)


def _shown_at(packet: av.Packet, media: Media) -> float:
    stamp = stamp_of(packet, media)
    return math.inf if stamp is None else float(stamp * packet.time_base)
