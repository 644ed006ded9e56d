"""Finds, reads and writes subtitles."""

import locale
import logging
import math
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from pysubs2.formats.subrip import SubripFormat

from extractors.environment import number
from extractors.errors import InputError
from extractors.folders import MEDIA_SUFFIXES
from extractors.media.probe import Media
from extractors.media.tracks import TrackChoice, choose_track
from extractors.runtime.worker import WorkerError, run_isolated
from extractors.text.cue import Cue
from extractors.text.encoding import decode_text
from extractors.text.subtitles.embedded import read_track
from extractors.text.subtitles.parsing import parse_events, plain_cues

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
NO_TRACK = "none"
CHAPTERS_HEADER = "WEBVTT - Chapters"
"""An exported list of moments may lie beside its video, and must not be taken for what is said."""
TRACK_TIMEOUT_SECONDS = 900.0
"""A track is spread over the whole file, which may be tens of gigabytes on a slow disk."""

_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([-_]\w{2,8})*")


def choose_subtitles(
    media: Media | None,
    given: str | Path | list[Cue] | None = None,
    track: TrackChoice | None = None,
    shift: float = 0.0,
) -> list[Cue]:
    """Those given, or else that track's, or else what a player would show; all `shift` seconds later."""
    if given is not None and track is not None:
        raise InputError("Both subtitles and a subtitle track were chosen: choose one of them.")
    if not math.isfinite(shift):
        raise InputError(f"Subtitles cannot be shifted by {shift} seconds: give a number such as -1.5.")
    if given is not None:
        cues = given if isinstance(given, list) else read_subtitles(given)
    elif media is None or track == NO_TRACK:
        cues = []
    else:
        cues = (find_subtitles(media) or []) if track is None else _read_chosen(media, track)
    moved = _shifted(cues, shift)
    duration = media.duration if media else math.inf
    within = [cue for cue in moved if cue.start < duration]
    if shift and not within:
        cause = "would leave none inside the video" if cues else "is not possible, as there are none"
        raise InputError(
            f"Shifting the subtitles by {shift:g} s {cause}: choose other subtitles or no shift."
        )
    if cues and not within and isinstance(given, str | Path):
        # Editing programs often start their subtitles at one hour, and such a file would match nothing.
        raise InputError(
            f"The first line of {Path(given).name} is at {cues[0].start:.0f} s, but the video ends at "
            f"{duration:.0f} s; use the subtitles of this video, or shift them to start from zero."
        )
    return within


def read_subtitles(path: str | Path, *, max_bytes: int | None = None) -> list[Cue]:
    """The cues of an SRT, WebVTT or ASS/SSA file, in order of time."""
    path, max_bytes = Path(path).expanduser(), max_bytes or _max_bytes()
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path.name} cannot be read ({error.strerror}): check the path.") from error
    if len(data) > max_bytes:
        raise InputError(
            f"{path.name} is over the limit of {max_bytes / 1e6:g} MB for subtitles: "
            "save it as SRT, without fonts or pictures."
        )
    events = parse_events(decode_text(data))
    if not events:
        raise InputError(
            f"{path.name} holds no timed text: give an SRT, WebVTT or ASS file with subtitles in it."
        )
    return plain_cues(events)


def find_subtitles(media: Media) -> list[Cue] | None:
    """The subtitles that a player would show: a file beside the video, or else a text track inside it."""
    for path in subtitles_beside(media.path):
        try:
            if (cues := read_subtitles(path)) and not _holds_chapters(path):
                return cues
        except InputError as error:  # nobody asked for this file, so it must not stop the search
            logging.getLogger(__name__).warning("Skipped: %s", error)
    return list(_read_inside(media, None, _max_bytes())) or None


def subtitles_beside(video: Path) -> list[Path]:
    """`film.srt`, `film.en.srt` and the like for `film.mp4`, best first."""
    try:
        siblings = [
            path for path in video.parent.iterdir() if path.name.lower().startswith(video.stem.lower())
        ]
    except OSError:
        return []
    subtitles = [path for path in siblings if path.suffix.lower() in SUBTITLE_SUFFIXES]
    rivals = [path for path in siblings if path != video and path.suffix.lower() in MEDIA_SUFFIXES]
    others = {name for path in rivals for name in (path.stem, path.name)}
    ranked = []
    for path in subtitles:
        rest, *tags = path.stem[len(video.stem) :].lower().removeprefix(video.suffix.lower()).split(".")
        # film.old.en.srt belongs to film.old.mp4, and film.mov.srt to film.mov, if there is one.
        owners = {path.stem.rsplit(".", count)[0] for count in range(len(tags))}
        if not rest and all(map(_describes_subtitles, tags)) and not owners & others:
            english = any(re.fullmatch(r"en(g|glish|[-_].*)?", tag) for tag in tags)
            ranked.append((("forced" in tags, bool(tags), not english, len(tags)), path))
    return [path for _, path in sorted(ranked)]


def to_srt(cues: Iterable[Cue]) -> str:
    blocks = (f"{count}\n{_times(cue)}\n{cue.text}\n\n" for count, cue in enumerate(cues, 1))
    return "".join(blocks)


def _max_bytes() -> int:
    return round(number("SCRUBLESS_MAX_SUBTITLE_MB", 10) * 1e6)


def _read_chosen(media: Media, choice: TrackChoice) -> list[Cue]:
    track = choose_track(media.subtitle_tracks, choice, "subtitle", media.path.name)
    if cues := _read_inside(media, track.stream, _max_bytes()):
        return cues
    raise InputError(
        f"The subtitle track {track} of {media.path.name} is empty, damaged or too large: choose another."
    )


@lru_cache(maxsize=1)
def _read_inside(media: Media, stream: int | None, max_bytes: int) -> list[Cue]:
    """Remembered, because a shift is found by trial and each reading goes through the whole file."""
    if not any(track.usable for track in media.subtitle_tracks):
        return []
    try:
        return run_isolated(read_track, media, max_bytes, stream, timeout=TRACK_TIMEOUT_SECONDS)
    except WorkerError:
        return []


def _shifted(cues: list[Cue], seconds: float) -> list[Cue]:
    if not seconds:
        return cues
    moved = (Cue(max(round(c.start + seconds, 3), 0.0), round(c.end + seconds, 3), c.text) for c in cues)
    return [cue for cue in moved if cue.end > 0]


def _holds_chapters(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(CHAPTERS_HEADER)) == CHAPTERS_HEADER.encode()


def _times(cue: Cue) -> str:
    return " --> ".join(
        SubripFormat.ms_to_timestamp(round(seconds * 1000)) for seconds in (cue.start, cue.end)
    )


def _describes_subtitles(tag: str) -> bool:
    """Whether a part of a file's name is a language ("en", "pt-br", "french") or a kind of subtitles."""
    return bool(_LANGUAGE_CODE.fullmatch(tag)) or tag in locale.locale_alias or tag in ("default", "forced")
