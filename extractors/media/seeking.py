"""Reaches any part of a video without reading what lies before it. Runs in a worker."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain, takewhile
from typing import cast

import av
from av.container import InputContainer

from extractors.media.probe import Media, open_container, packets
from extractors.media.timeline import lacks_show_times, stamp_of

Span = tuple[float, float]

TICK = Fraction(1, 90_000)
SLACK_SECONDS = 0.0006
"""A frame's time still names that frame when it has been rounded to milliseconds."""
LONGEST_SNAP_SECONDS = 0.1
"""A screen recording may hold a frame for minutes. Such a frame is cut, not taken whole."""


@contextmanager
def open_video(media: Media) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    with open_container(media.path) as container:
        yield container, cast(av.VideoStream, container.streams[media.video_stream or 0])


def packets_from(
    media: Media, container: InputContainer, stream: av.VideoStream, stamp: int
) -> Iterator[av.Packet]:
    """The packets from a keyframe at or before the stamp, or else from the start of the file.

    Some containers seek only roughly, so it tries ever earlier.
    """
    seconds_early = 0
    while not seconds_early or stamp * _tick(stream) - seconds_early > media.origin:
        with suppress(av.FFmpegError):
            container.seek(stamp - round(seconds_early / _tick(stream)), stream=stream)
        reading = packets(container, stream)
        if media.container == "mpeg":  # Times are guessed until a second packet states its own.
            for _ in range(2):
                next((packet for packet in reading if packet.pos is not None), None)
        key = next((packet for packet in stored_until(reading, stamp) if packet.is_keyframe), None)
        if key is not None and (shown := stamp_of(key, media)) is not None and shown <= stamp:
            yield key
            yield from reading
            return
        seconds_early = 2 * seconds_early + 1
    with open_video(media) as unread:  # Not every container can seek to its very first packet.
        yield from packets(*unread)


def stored_until(reading: Iterable[av.Packet], stamp: int) -> Iterator[av.Packet]:
    """Stops where no frame shown at or before the stamp can follow."""
    return takewhile(lambda packet: packet.dts is None or packet.dts <= stamp, reading)


def decode(
    media: Media, stream: av.VideoStream, reading: Iterable[av.Packet]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each frame of the packets, with its stamp, in the order shown. A damaged frame is left out."""
    codec, in_turn = stream.codec_context, lacks_show_times(media)
    codec.flush_buffers()
    stamps: deque[int] = deque()
    for packet in chain(reading, [None]):  # None hands over the frames that the decoder holds back.
        if packet is not None and in_turn:
            stamps.append(packet.dts or 0)
        with suppress(av.FFmpegError):
            for frame in codec.decode(packet):
                if (stamp := stamps.popleft() if stamps else frame.pts) is not None:
                    yield stamp, frame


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
    with open_video(media) as (container, stream):
        start = _stamp_at(origin + seconds - LONGEST_SNAP_SECONDS, stream)
        reading = takewhile(
            lambda packet: packet.dts is None or packet.dts * packet.time_base - origin < seconds + 1,
            packets_from(media, container, stream, start),
        )
        times = [_shown_at(packet, media) - origin for packet in reading]
    return [time for time in times if abs(time - seconds) <= LONGEST_SNAP_SECONDS]


def _decoded_from(media: Media, seconds: float) -> Iterator[tuple[float, av.VideoFrame]]:
    origin = _origin(media)
    with open_video(media) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        reading = packets_from(media, container, stream, _stamp_at(origin + seconds, stream))
        for stamp, frame in decode(media, stream, reading):
            yield float(stamp * _tick(stream)) - origin, frame


def _origin(media: Media) -> float:
    """AVI only counts frames, so its clock starts at the first."""
    if media.container != "avi":
        return media.origin
    with open_video(media) as (container, stream):
        times = (_shown_at(packet, media) for packet in packets(container, stream))
        return next(filter(math.isfinite, times), 0.0)


def _tick(stream: av.VideoStream) -> Fraction:
    return Fraction(1) * (stream.time_base or 1)


def _stamp_at(seconds: float, stream: av.VideoStream) -> int:
    return math.floor((seconds + SLACK_SECONDS) / _tick(stream))


def _shown_at(packet: av.Packet, media: Media) -> float:
    stamp = stamp_of(packet, media)
    return math.inf if stamp is None else float(stamp * packet.time_base)
