"""What a library keeps of one video, and the function that makes it, here or on a cluster."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from extractors.encoders import sentences
from extractors.encoders.default import picture_encoder
from extractors.media.probe import Media
from extractors.media.timeline import guess_cut, is_heavy
from extractors.pictures.index import PictureIndex
from extractors.text.cue import Cue
from grounding.finder import Finder
from grounding.search.seen.grounder import CUT_CHANGE

PICTURES_AT_ONCE = 400
"""Progress is reported after each of these."""
SAME_SHOT = 0.85
"""The cosine above which no cut is looked for between two pictures."""

_LISTENING = threading.Lock()
"""Whisper fills the processor, and each one costs a gigabyte, so videos take turns."""


@dataclass(frozen=True)
class Glance:
    """A picture every few seconds."""

    steps: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    cuts: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """When each picture's shot begins, if that is after the picture before it; otherwise NaN."""
    embeddings: np.ndarray = field(default_factory=lambda: np.zeros((0, picture_encoder().width), np.float32))


@dataclass(frozen=True)
class Recording:
    duration: float
    glance: Glance
    cues: list[Cue] = field(default_factory=list)
    cue_embeddings: np.ndarray = field(default_factory=lambda: np.zeros((0, sentences.WIDTH)))
    unheard: bool = False
    """It has sound and no subtitles, and speech was switched off."""
    cut_off: bool = False


def record(
    finder: Finder,
    path: Path,
    report: Callable[[float], None] = lambda share: None,
    cancelled: threading.Event | None = None,
) -> Recording:
    with finder.open(path) as video:
        media, pictures, cues = video.media, video.source.pictures, video.cues
        assert media
        unheard = media.has_audio and not cues
        listening = unheard and finder.speech
        share = 0.2 if listening else 1.0
        glance = _glance(media, pictures, lambda part: report(share * part), cancelled)
    if listening:
        with _LISTENING:
            cues = finder.encoders.whisper.transcribe(
                media, lambda _, part: report(share + (1 - share) * part), cancelled
            )
    if cancelled and cancelled.is_set():
        raise CancelledError
    media.check_unchanged()
    audible = (cue for cue in cues if cue.start < media.duration and cue.end > 0)
    cues = sorted((replace(cue, start=max(cue.start, 0)) for cue in audible), key=lambda cue: cue.start)
    lines = finder.encoders.sentences.embed_lines([cue.text for cue in cues], cancelled)
    return Recording(media.duration, glance, cues, lines, unheard and not listening, media.cut_off)


def recorder(speech: bool, device: str) -> Callable[[Path], Recording]:
    """What a cluster's worker builds once."""
    finder = Finder(device=device, speech=speech)
    return lambda path: record(finder, path)


def _glance(
    media: Media,
    pictures: PictureIndex | None,
    report: Callable[[float], None],
    cancelled: threading.Event | None,
) -> Glance:
    if pictures is None:
        return Glance()
    steps = pictures.glance
    for stop in range(PICTURES_AT_ONCE, len(steps), PICTURES_AT_ONCE):
        pictures.look(steps[stop - PICTURES_AT_ONCE : stop], cancelled)
        report(stop / len(steps))
    seen, timeline = pictures.look(steps, cancelled), pictures.timeline
    cuts = np.full(len(steps), np.nan)
    likeness = np.einsum("nd,nd->n", seen.embeddings[:-1], seen.embeddings[1:])
    for row in np.flatnonzero(likeness < SAME_SHOT):
        start, end = seen.times[row : row + 2]
        if is_heavy(media, timeline):
            cuts[row + 1] = guess_cut(timeline, start, end)
        else:
            cut, change = pictures.sharpest_change(start, end)
            cuts[row + 1] = cut if change >= CUT_CHANGE else np.nan
    return Glance(seen.steps, cuts, seen.embeddings)
