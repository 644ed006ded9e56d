"""Cuts spans out of a file and joins them. Runs in a worker.

A clip is always re-encoded: a copied one could start only at a keyframe, and play only where its source does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import av.filter

from extractors.export.encoding import (
    Codec,
    create,
    encoded_picture,
    encoded_sound,
    interleave,
    joined_frames,
    lasting,
)
from extractors.media.probe import Media
from extractors.media.seeking import TICK, Span, whole_frames
from extractors.media.standard_picture import filtered, fitted_size, source_like, standard_frames

LONGEST_SIDE = 3840
GIF_SIDE = 480
GIF_FRAME_SECONDS = 0.06
"""At least this long passes between a GIF's frames."""
GIF_TICK = Fraction(1, 100)

H264 = Codec("libx264", {"preset": "veryfast", "crf": "19", "bf": "0"})
VP9 = Codec("libvpx-vp9", {"deadline": "realtime", "cpu-used": "6", "row-mt": "1", "crf": "28"})
AAC = Codec("aac", {"b": "192k", "aac_coder": "fast"})


@dataclass(frozen=True)
class Form:
    container: str
    picture: Codec | None
    sound: Codec | None


FORMS = {
    ".mp4": Form("mp4", H264, AAC),
    ".mov": Form("mov", H264, AAC),
    ".webm": Form("webm", VP9, Codec("libopus", {"b": "160k"})),
    ".gif": Form("gif", Codec("gif", {}), None),
    ".m4a": Form("ipod", None, AAC),
    # At a constant rate above 128k, this FFmpeg's encoder fails at the end of the sound.
    ".mp3": Form("mp3", None, Codec("libmp3lame", {"b": "192k", "abr": "1"})),
    ".wav": Form("wav", None, Codec("pcm_s16le", {})),
}


def write_clip(media: Media, spans: Sequence[Span], form: Form, path: Path) -> Iterator[float]:
    """Yields the seconds written so far."""
    if form.picture:
        spans = [whole_frames(media, span) for span in spans]
    with create(path, form.container) as output:
        if form.container == "gif":
            yield from _write_gif(media, spans, output)
            return
        tracks = []
        if form.picture and media.has_video:
            tracks.append(encoded_picture(media, spans, output, form.picture, LONGEST_SIDE))
        if form.sound and media.has_audio:
            tracks.append(encoded_sound(media, spans, output, form.sound))
        yield from interleave(output, tracks)


def _write_gif(media: Media, spans: Sequence[Span], output: Any) -> Iterator[float]:
    """One palette serves all frames, so colours do not flicker and only what changes is stored."""
    size, frames = fitted_size(media, GIF_SIDE), []
    for frame in standard_frames(_thinned(joined_frames(media, spans)), size, media.rotation):
        frames.append(frame)
        yield (reached := frame.time or 0) / 2
    if not frames:
        raise ValueError("No frame could be decoded.")
    stream = output.add_stream("gif")
    context = stream.codec_context
    context.width, context.height, context.pix_fmt, context.time_base = *size, "pal8", GIF_TICK
    packets = (packet for frame in chain(_in_one_palette(frames), [None]) for packet in stream.encode(frame))
    for seconds in interleave(output, [lasting(spans, packets)]):
        yield (reached + seconds) / 2


def _thinned(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    due = 0.0
    for frame in frames:
        if (frame.pts or 0) >= due:
            due = (frame.pts or 0) + GIF_FRAME_SECONDS / TICK
            yield frame


def _in_one_palette(frames: list[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    counting = av.filter.Graph()
    steps = source_like(counting, frames[0]), counting.add("palettegen"), counting.add("buffersink")
    counting.link_nodes(*steps).configure()
    (palette,) = filtered(counting, frames)
    palette.pts = 0

    graph = av.filter.Graph()
    pictures, colours = source_like(graph, frames[0]), source_like(graph, palette)
    mapping = graph.add("paletteuse", "dither=bayer:bayer_scale=4:diff_mode=rectangle")
    pictures.link_to(mapping, 0, 0)
    colours.link_to(mapping, 0, 1)
    graph.link_nodes(mapping, graph.add("buffersink")).configure()
    colours.push(palette)
    colours.push(None)
    yield from filtered(graph, frames, into=pictures)
