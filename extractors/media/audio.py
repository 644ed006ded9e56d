"""A file's sound as samples on the player's clock. Decodes, so it belongs in a worker."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import av
import numpy as np

from extractors.media.probe import Media, open_container, packets

DRIFT_SECONDS = 0.05
"""Timestamps are rounded and jitter. Only a larger jump is a real gap or overlap."""
RUN_UP_SECONDS = 2.0
"""A decoder needs a moment to settle after a seek, and sound may be stored ahead of its picture."""


def sound_blocks(
    media: Media, rate: int, layout: str = "mono", span: tuple[float, float] | None = None
) -> Iterator[np.ndarray]:
    """Float blocks (channels, samples), unbroken from the span's start: late starts and gaps are silence."""
    first, end = (round(seconds * rate) for seconds in span or (0, media.duration))
    position = first
    for seconds, block in _resampled(media, rate, layout, first / rate):
        gap = 0 if seconds is None else min(round((seconds - media.origin) * rate), end) - position
        if position > first and abs(gap) < DRIFT_SECONDS * rate:
            gap = 0
        for filled in range(0, gap, rate):
            yield np.zeros((len(block), min(rate, gap - filled)), np.float32)
        position += max(gap, 0)
        block = block[:, max(-gap, 0) :][:, : end - position]
        position += block.shape[1]
        if block.size:
            yield np.nan_to_num(block)
        if position >= end:
            return


class SoundWindow:
    """A view that slides forward over mono sound, holding no more than it shows."""

    def __init__(self, media: Media, rate: int) -> None:
        self._blocks = sound_blocks(media, rate)
        self._start = 0
        self._samples = np.zeros(0, np.float32)

    def read(self, start: int, count: int) -> np.ndarray:
        """`count` samples, or fewer at the end of the file. `start` never goes back."""
        held, end = [self._samples], self._start + len(self._samples)
        while end < start + count and (block := next(self._blocks, None)) is not None:
            if end <= start:
                held, self._start = [], end
            held.append(block[0])
            end += block.shape[1]
        self._samples = np.concatenate(held)[start - self._start :]
        self._start = end - len(self._samples)
        return self._samples[:count]


def _resampled(
    media: Media, rate: int, layout: str, start: float
) -> Iterator[tuple[float | None, np.ndarray]]:
    # A broadcast changes between stereo and surround midway, and a resampler takes one form only.
    forms = groupby(
        _decoded(media, start), lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)
    )
    for _, frames in forms:
        resampler = av.AudioResampler("fltp", layout, rate)
        for frame in frames:
            yield from ((part.time, part.to_ndarray()) for part in resampler.resample(frame))
        yield from ((None, part.to_ndarray()) for part in resampler.resample(None))


def _decoded(media: Media, start: float) -> Iterator[av.AudioFrame]:
    if media.audio_stream is None:
        return
    with open_container(media.path) as container:
        stream = container.streams[media.audio_stream]
        assert isinstance(stream, av.AudioStream)
        if start > RUN_UP_SECONDS:
            with suppress(av.FFmpegError):
                container.seek(round((media.origin + start - RUN_UP_SECONDS) * av.time_base))
        for packet in packets(container, stream):
            with suppress(av.FFmpegError):  # A damaged packet is a short gap.
                yield from stream.decode(packet)
