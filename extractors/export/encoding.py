"""Encodes stretches of a file one after another, for the player's copy and for clips. Runs in a worker."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from extractors.media.audio import sound_blocks
from extractors.media.probe import Media
from extractors.media.seeking import TICK, Span, frames_in
from extractors.media.standard_picture import fitted_size, standard_frames

SOUND_RATE = 48_000
REPORT_EVERY_PACKETS = 30
BT709 = 1


@dataclass(frozen=True)
class Codec:
    name: str
    options: dict[str, str]


def create(path: Path, container: str) -> OutputContainer:
    options = {"movflags": "faststart"} if container in ("mp4", "mov", "ipod") else {}
    return av.open(f"file:{path}", "w", container, container_options=options)


def interleave(output: OutputContainer, tracks: Iterable[Iterator[av.Packet]]) -> Iterator[float]:
    """Writes the tracks, and yields the seconds written so far."""
    # Merging takes a packet from every track first, so all streams exist before the header is written.
    for count, packet in enumerate(heapq.merge(*tracks, key=_seconds)):
        if count % REPORT_EVERY_PACKETS == 0:
            yield max(_seconds(packet), 0)
        output.mux(packet)


def encoded_picture(
    media: Media, spans: Sequence[Span], output: OutputContainer, codec: Codec, longest_side: int
) -> Iterator[av.Packet]:
    """The codec must not reorder frames."""
    size = fitted_size(media, longest_side)
    stream: Any = output.add_stream(
        codec.name, min(max(round(media.frame_rate), 1), 60), options=codec.options
    )
    context = stream.codec_context
    (context.width, context.height), context.pix_fmt, context.time_base = size, "yuv420p", TICK
    context.colorspace = context.color_primaries = context.color_trc = BT709
    context.sample_aspect_ratio = Fraction(1)
    context.thread_type, stream.time_base = "AUTO", TICK
    frames = standard_frames(joined_frames(media, spans), size, media.rotation)
    yield from lasting(spans, (packet for frame in chain(frames, [None]) for packet in stream.encode(frame)))


def joined_frames(media: Media, spans: Sequence[Span]) -> Iterator[av.VideoFrame]:
    for span, offset in zip(spans, _offsets(spans), strict=False):
        for frame in frames_in(media, span):
            frame.pts = (frame.pts or 0) + round(offset / TICK)
            yield frame


def lasting(spans: Sequence[Span], packets: Iterator[Any]) -> Iterator[av.Packet]:
    """Makes the last picture stay until the end."""
    if (held := next(packets, None)) is None:
        raise ValueError("No frame could be decoded.")
    for packet in packets:
        yield held
        held = packet
    held.duration = max(1, round(_offsets(spans)[-1] / held.time_base) - held.pts)
    yield held


def encoded_sound(
    media: Media, spans: Sequence[Span], output: OutputContainer, codec: Codec
) -> Iterator[av.Packet]:
    stream: Any = output.add_stream(codec.name, SOUND_RATE, layout="stereo", options=codec.options)
    position = 0
    for span, offset in zip(spans, _offsets(spans)[1:], strict=True):
        end = round(offset * SOUND_RATE)
        blocks = sound_blocks(media, SOUND_RATE, "stereo", span)
        while position < end:  # Silence makes up for sound that ends early, so the next span is in step.
            block = next(blocks, np.zeros((2, 4096), np.float32))[:, : end - position]
            frame = av.AudioFrame.from_ndarray(block.copy(), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = SOUND_RATE, Fraction(1, SOUND_RATE), position
            position += frame.samples
            yield from stream.encode(frame)
    yield from stream.encode(None)


def _offsets(spans: Sequence[Span]) -> list[float]:
    """Where each span starts in the output, and then where the last one ends."""
    return [0.0, *accumulate(end - start for start, end in spans)]


def _seconds(packet: av.Packet) -> float:
    return float((packet.dts or 0) * packet.time_base)
