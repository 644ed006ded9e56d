"""Excerpts as a sequence for an editing program, through OpenTimelineIO."""

import math
import re
from collections.abc import Sequence
from urllib.parse import quote

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange
from opentimelineio.schema import TrackKind

from extractors.export.excerpt import Excerpt, in_sequence, one_line
from extractors.export.timecode import Timecode
from extractors.media.probe import Media
from extractors.media.seeking import SLACK_SECONDS

EDL_CHANNELS = {(True, True): "AA/V", (True, False): "V", (False, True): "AA"}
"""By whether there is picture and sound."""


def to_edl(media: Media, timecode: Timecode, excerpts: Sequence[Excerpt], reveal_path: bool) -> str:
    """CMX 3600. It names the file and never its folder."""
    # The adapter drops frames at 29.97 unasked, so non-drop timecode is counted at a whole rate.
    rate = timecode.rate if timecode.drops_frames else round(timecode.rate)
    track = otio.schema.Track(kind=TrackKind.Video)
    for excerpt in in_sequence(excerpts):
        notes = {"cmx_3600": {"reel": "AX", "comments": [f"COMMENT: {excerpt.title}"]}}
        frames = _frames(excerpt, timecode, rate)
        track.append(otio.schema.Clip(one_line(media.path.name), source_range=frames, metadata=notes))
    events = otio.adapters.write_to_string(otio.schema.Timeline(tracks=[track]), "cmx_3600", rate=rate)
    # It also leaves out the kind of timecode, and the sound.
    channels = EDL_CHANNELS[media.has_video, media.has_audio]
    events = re.sub(r"(?m)^(\d+ +AX +)V {4}", rf"\g<1>{channels:5}", events)
    counting = "DROP FRAME" if timecode.drops_frames else "NON-DROP FRAME"
    return f"TITLE: {_title(media)}\nFCM: {counting}\n\n{events}"


def to_final_cut(media: Media, timecode: Timecode, excerpts: Sequence[Excerpt], reveal_path: bool) -> str:
    """Final Cut Pro 7's XML, which Premiere Pro and DaVinci Resolve also import."""
    rate = timecode.rate
    counting = {"timecode": {"displayformat": "DF" if timecode.drops_frames else "NDF"}}
    picture = {
        "samplecharacteristics": {
            "rate": {"timebase": round(rate), "ntsc": str(rate != round(rate)).upper()},
            "width": media.width,
            "height": media.height,
            "pixelaspectratio": "square",
        }
    }
    source = otio.schema.ExternalReference(
        media.path.as_uri() if reveal_path else f"file://localhost/{quote(one_line(media.path.name))}",
        _frames(Excerpt(0, media.duration), timecode, rate),
        {"fcp_xml": counting | {"media": _kinds(media, picture)}},
    )
    source.name = one_line(media.path.name)
    settings = counting | ({"media": {"video": {"format": picture}}} if media.has_video else {})
    timeline = otio.schema.Timeline(_title(media), [], RationalTime(0, rate), {"fcp_xml": settings})
    for kind in _kinds(media, picture):
        track = otio.schema.Track(kind=kind.capitalize())
        for excerpt in in_sequence(excerpts):
            # The adapter writes equal clips once, so the sound's must differ from the picture's.
            notes = {"fcp_xml": {"sourcetrack": {"mediatype": kind, "trackindex": 1}}}
            track.append(otio.schema.Clip(excerpt.title, source, _frames(excerpt, timecode, rate), notes))
        timeline.tracks.append(track)
    return otio.adapters.write_to_string(timeline, "fcp_xml")


def _kinds(media: Media, picture: dict) -> dict[str, dict]:
    return ({"video": picture} if media.has_video else {}) | ({"audio": {}} if media.has_audio else {})


def _frames(excerpt: Excerpt, timecode: Timecode, counted_at: float) -> TimeRange:
    """The same frames that a clip of the excerpt holds."""
    first = math.floor((excerpt.start + SLACK_SECONDS) * timecode.rate)
    count = max(math.ceil((excerpt.end - SLACK_SECONDS) * timecode.rate) - first, 1)
    return TimeRange(RationalTime(timecode.first_frame + first, counted_at), RationalTime(count, counted_at))


def _title(media: Media) -> str:
    return f"{one_line(media.path.stem)} moments"
