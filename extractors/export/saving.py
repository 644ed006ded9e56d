"""Writes excerpts in the format that a file's name asks for, whole or not at all."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import av

from extractors.errors import InputError, ScrublessError
from extractors.export.clips import FORMS, Form, write_clip
from extractors.export.excerpt import Excerpt, in_sequence, padded
from extractors.export.lists import to_chapters, to_csv, to_json
from extractors.export.timecode import read_timecode
from extractors.files import replacing
from extractors.media.probe import Media, damaged
from extractors.progress import Progress, silent
from extractors.runtime.worker import WorkerError, run_isolated, stream_isolated

LISTS = {".csv": to_csv, ".json": to_json, ".vtt": to_chapters}
TIMELINES = {".edl": "extractors.export.timelines:to_edl", ".xml": "extractors.export.timelines:to_final_cut"}
"""By name, so that OpenTimelineIO is imported only when it is needed."""
SUFFIXES = (*FORMS, *LISTS, *TIMELINES)
LONGEST_GIF_SECONDS = 60
TASK = "Cutting"


def save(
    media: Media,
    excerpts: Sequence[Excerpt],
    out: str | Path,
    *,
    padding: float = 0.0,
    overwrite: bool = False,
    reveal_path: bool = True,
    progress: Progress = silent,
    cancelled: threading.Event | None = None,
) -> Path:
    """Several excerpts make a reel. Without `reveal_path` a timeline names its source, but not the folder.

    Raises `concurrent.futures.CancelledError` when cancelled.
    """
    out, name = check_target(media, out, overwrite=overwrite), media.path.name
    if not excerpts:
        raise InputError(f"There is no moment to write to {out.name}: search for something else.")
    excerpts = [padded(excerpt, padding, name, media.duration) for excerpt in excerpts]
    media.check_unchanged()
    suffix = out.suffix.lower()
    try:
        with replacing(out) as partial:
            if suffix in FORMS:
                _cut(media, excerpts, FORMS[suffix], partial, progress, cancelled)
            elif suffix in LISTS:
                partial.write_bytes(LISTS[suffix](name, excerpts).encode(errors="replace"))
            else:
                timecode = run_isolated(read_timecode, media)
                text = resolve_name(TIMELINES[suffix])(media, timecode, excerpts, reveal_path)
                partial.write_bytes(text.encode())
            check_target(media, out, overwrite=overwrite)  # Cutting takes time.
    except WorkerError:
        raise damaged(media.path) from None
    except ScrublessError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {out} ({error.strerror or 'refused'}): choose another place."
        ) from None
    except (av.FFmpegError, ValueError):
        raise damaged(media.path) from None
    return out


def check_target(media: Media, out: str | Path, *, overwrite: bool) -> Path:
    """Refuses, before any slow work, a file that `save` would refuse."""
    out = Path(out).expanduser()
    if os.path.isdir(out):  # noqa: PTH112 (Path raises at a name that is too long)
        raise InputError(f"{out} is a folder: name a file, such as {out / 'clip.mp4'}.")
    if (suffix := out.suffix.lower()) not in SUFFIXES:
        raise InputError(
            f"The format of {out.name} is unknown: end its name with one of {' '.join(SUFFIXES)}."
        )
    if suffix in TIMELINES and not find_spec("opentimelineio"):
        raise InputError(
            f"Writing {out.name} needs OpenTimelineIO: install the extra `timelines` (see docs/clips.md), "
            "or choose .csv."
        )
    if os.path.exists(out) and out.samefile(media.path):  # noqa: PTH110
        raise InputError(f"{out.name} is the video itself, which is never changed: choose another name.")
    if os.path.lexists(out) and not overwrite:
        raise InputError(f"{out} exists already: choose another name, or ask to overwrite it (--overwrite).")
    if (form := FORMS.get(suffix)) and not (
        (form.picture and media.has_video) or (form.sound and media.has_audio)
    ):
        lacking, instead = ("sound", ".mp4") if media.has_video else ("picture", ".m4a")
        raise InputError(f"{media.path.name} has no {lacking} to put in {out.name}: choose {instead}.")
    return out


def _cut(
    media: Media,
    excerpts: Sequence[Excerpt],
    form: Form,
    path: Path,
    progress: Progress,
    cancelled: threading.Event | None,
) -> None:
    spans = [(excerpt.start, excerpt.end) for excerpt in in_sequence(excerpts)]
    total = sum(end - start for start, end in spans)
    if form.container == "gif" and total > LONGEST_GIF_SECONDS:
        raise InputError(
            f"A GIF lasts at most {LONGEST_GIF_SECONDS} s, and this one would last {total:.1f} s: "
            "choose less, or save a clip."
        )
    timeout = 120 + total / 5  # The last step moves the index to the front.
    try:
        for seconds in stream_isolated(
            write_clip, media, spans, form, path, timeout=timeout, cancelled=cancelled
        ):
            progress(TASK, min(seconds / total, 0.99))
    finally:
        progress(TASK, 1.0)
    if cancelled and cancelled.is_set():
        raise CancelledError
