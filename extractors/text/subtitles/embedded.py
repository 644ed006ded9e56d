"""Text tracks inside a video file. Decodes, so it belongs in a worker."""

from contextlib import suppress

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from pysubs2 import SSAEvent

from extractors.media.probe import Media, open_container, packets
from extractors.text.cue import Cue
from extractors.text.subtitles.parsing import plain_cues, without_ass_styles

UNTIMED_SECONDS = 4.0
"""How long a cue lasts if its track does not say."""


def read_track(media: Media, max_bytes: int, stream: int | None = None) -> list[Cue]:
    """That stream, or the best text track that says anything."""
    wanted = [
        track.stream for track in media.subtitle_tracks if track.usable and stream in (None, track.stream)
    ]
    with open_container(media.path) as container:
        tracks = sorted((track for track in container.streams.subtitles if track.index in wanted), key=_rank)
        if not tracks:
            return []
        events: dict[int, list[SSAEvent]] = {track.index: [] for track in tracks}
        sizes = dict.fromkeys(events, 0)
        for packet in packets(container, *tracks):
            index = packet.stream_index
            sizes[index] += packet.size
            if sizes[index] <= max_bytes:
                events[index] += _events(packet, media.origin)
    readable = (plain_cues(events[index]) for index in events if sizes[index] <= max_bytes)
    return next(filter(None, readable), [])


def _rank(track: SubtitleStream) -> tuple[bool, bool]:
    """A forced track holds only signs and foreign lines, so it comes last even if it is the default."""
    title = track.metadata.get("title", "").lower()
    partial = bool(track.disposition & Disposition.forced) or "forced" in title or "signs" in title
    return partial, not track.disposition & Disposition.default


def _events(packet: av.Packet, origin: float) -> list[SSAEvent]:
    if packet.pts is None:
        return []
    start = float(packet.pts * packet.time_base) - origin
    end = start + (float((packet.duration or 0) * packet.time_base) or UNTIMED_SECONDS)
    with suppress(av.FFmpegError, UnicodeError):
        # FFmpeg gives every text format as an ASS event, whose ninth field is the text.
        texts = [line.ass.decode(errors="replace").split(",", 8)[-1] for line in packet.decode()]
        return [SSAEvent(round(start * 1000), round(end * 1000), without_ass_styles(text)) for text in texts]
    return []
