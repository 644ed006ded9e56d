"""Writes the copy that `playback` asks for, with its clock starting at zero. All of it runs in a worker."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from extractors.export.encoding import Codec, create, encoded_picture, encoded_sound, interleave
from extractors.media.probe import Media, open_container, packets
from extractors.media.timeline import lacks_show_times

LONGEST_SIDE = 1280
QUICK_CODECS = {
    "mp4": (
        Codec("libx264", {"preset": "superfast", "crf": "24", "bf": "0", "g": "60"}),
        Codec("aac", {"aac_coder": "fast"}),
    ),
    "webm": (
        Codec("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "row-mt": "1", "crf": "32", "g": "60"}),
        Codec("libopus", {}),
    ),
}


@dataclass(frozen=True)
class Plan:
    container: str = "mp4"
    copy_video: bool = False
    copy_audio: bool = False


def write_copy(media: Media, plan: Plan, path: Path) -> Iterator[float]:
    """Yields the seconds written so far."""
    whole, (picture, sound) = [(0.0, media.duration)], QUICK_CODECS[plan.container]
    with create(path, plan.container) as output, ExitStack() as sources:

        def copied(index: int) -> Iterator[av.Packet]:
            return _copied(media, sources.enter_context(open_container(media.path)), index, output)

        tracks = []
        if media.video_stream is not None:
            encoded = encoded_picture(media, whole, output, picture, LONGEST_SIDE)
            tracks.append(copied(media.video_stream) if plan.copy_video else encoded)
        if media.audio_stream is not None:
            encoded = encoded_sound(media, whole, output, sound)
            tracks.append(copied(media.audio_stream) if plan.copy_audio else encoded)
        yield from interleave(output, tracks)


def _copied(media: Media, source: InputContainer, index: int, output: OutputContainer) -> Iterator[av.Packet]:
    stream: Any = source.streams[index]
    target = output.add_stream_from_template(stream, opaque=True)
    shift = round(media.origin / stream.time_base)
    undated: list[av.Packet] = []  # Matroska leaves the first few decoding times to be worked out.
    begun = stream.type != "video"
    for packet in packets(source, stream):
        begun = begun or packet.is_keyframe
        if not begun:
            continue
        undated.append(packet)
        if (dts := packet.dts) is None and len(undated) < 32:
            continue
        for frames_early, held in zip(range(len(undated) - 1, -1, -1), undated, strict=True):
            shown = held.dts if lacks_show_times(media) else held.pts
            if shown is None or dts is None:
                raise ValueError("A packet has no timestamp.")
            decoded = min(dts - frames_early * (packet.duration or 1), shown)
            held.pts, held.dts, held.stream = shown - shift, decoded - shift, target
            yield held
        undated = []
    if undated:
        raise ValueError("A packet has no timestamp.")
