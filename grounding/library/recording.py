"""What a library keeps of one video, and the function that makes it, here or on a cluster."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from extractors.encoders import sentences
from extractors.media.probe import Media, probe
from extractors.pictures.index import PictureIndex
from extractors.pictures.pictures import Pictures
from extractors.runtime.jobs import Job
from extractors.text.cue import Cue
from grounding.finder import Finder

REPORT_SECONDS = 0.5

_LISTENING = threading.Lock()
"""Whisper fills the processor, and each one costs a gigabyte, so videos take turns."""


@dataclass(frozen=True)
class Recording:
    duration: float
    pictures: Pictures | None
    cues: list[Cue] = field(default_factory=list)
    cue_embeddings: np.ndarray = field(default_factory=lambda: np.zeros((0, sentences.WIDTH)))
    unheard: bool = False
    """It has sound and no subtitles, and speech was switched off."""
    cut_off: bool = False


def record(
    finder: Finder,
    path: Path,
    pictures_only: bool = False,
    report: Callable[[float], None] = lambda share: None,
    cancelled: threading.Event | None = None,
) -> Recording:
    if pictures_only:
        probed = probe(path)
        return Recording(probed.duration, _look(finder, probed, report, cancelled))
    with finder.open(path) as video:
        media, cues = video.media, video.cues
    assert media
    unheard = media.has_audio and not cues
    listening = unheard and finder.speech
    share = 0.5 if listening else 1.0
    pictures = _look(finder, media, lambda part: report(share * part), cancelled)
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
    return Recording(media.duration, pictures, cues, lines, unheard and not listening, media.cut_off)


def recorder(speech: bool, device: str) -> Callable[..., Recording]:
    """What a cluster's worker builds once."""
    return partial(record, Finder(device=device, speech=speech))


def _look(
    finder: Finder, media: Media, report: Callable[[float], None], cancelled: threading.Event | None
) -> Pictures | None:
    """Every picture is embedded whole, since a search of the library cannot go back to the file."""
    if not media.has_video:
        return None
    index = PictureIndex(media, finder.encoders.pictures_for_video(), whole=True)
    looking: Job[Pictures] = Job(lambda job: index.look(cancelled))
    while not looking.wait(REPORT_SECONDS):
        report(index.seen())
    return looking.result()
