"""Walks through a file's sound, 30 seconds at a time, and writes down what is said. Runs in a worker.

Whisper invents words for silence and music, so a voice detector (Silero) decides what it gets to hear.
"""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np

from extractors.media.audio import SoundWindow
from extractors.media.probe import Media
from extractors.text.cue import Cue
from extractors.text.speech.cues import SLACK_SECONDS, Span, caption_cues
from extractors.text.speech.engines import Engine, Reading, load_engine

RATE = 16_000
WINDOW_SECONDS = 30
WINDOW = WINDOW_SECONDS * RATE
TICK_SECONDS = 0.02
"""One step of Whisper's timestamp tokens."""
LEAD_IN_SECONDS = 0.3
NICENESS = 5
MAX_GAIN = 30.0
SURE_OF_LANGUAGE = 0.9
ENGLISH = "<|en|>"
MUCH_SPEECH_SECONDS = 3.0
"""Less may be a cough or a cry, and says little about the language."""
LISTENING_SECONDS = 4
# Whisper's authors' thresholds for a failed reading.
LOOPING_COMPRESSION = 2.4
LEAST_LOG_PROBABILITY = -1.0


@dataclass(frozen=True)
class Model:
    weights: Path
    """The published folder."""
    engine_folder: Path
    device: str
    english_only: bool = False
    """A larger model stands by for other languages."""


@dataclass(frozen=True)
class Chunk:
    """One step of the walk, with all that is needed to resume after it."""

    end: int = 0
    """In samples."""
    handovers: int = 0
    """How often the walk has stopped to ask for a larger model. It starts with none at all."""
    language: str | None = None
    cues: list[Cue] = field(default_factory=list)
    last: bool = False


def listen(media: Media, after: Chunk, model: Model | None) -> Iterator[Chunk]:
    """Goes on to the end of the file, or to the first speech that `model` is not meant for."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    sound = SoundWindow(media, RATE)
    scribe = model and Scribe(model.weights, load_engine(model.engine_folder, model.device))
    position, language = after.end, after.language
    while len(samples := sound.read(position, WINDOW)) > LEAD_IN_SECONDS * RATE:
        voices = find_voices(samples)
        cues: list[Cue] = []
        if not voices:
            seconds = WINDOW_SECONDS - 1.0  # A word may be just beginning.
        elif voices[0][0] > 1:
            seconds = voices[0][0] - LEAD_IN_SECONDS
        elif model and scribe:
            reading, heard = scribe.read(samples, language)
            is_much = sum(end - start for start, end in voices) >= MUCH_SPEECH_SECONDS
            if is_much and model.english_only and heard != ENGLISH:
                break
            segments = []
            if is_much or reading.log_probability >= LEAST_LOG_PROBABILITY:
                segments, language = list(scribe.segments(reading, len(samples) / RATE)), heard
            cues, seconds = settle(segments, voices, is_cut=len(samples) == WINDOW)
        else:
            break
        start = position / RATE
        position += round(seconds * RATE)
        cues = [Cue(round(start + cue.start, 3), round(start + cue.end, 3), cue.text) for cue in cues]
        yield Chunk(position, after.handovers, language, cues)
    else:
        yield Chunk(position, last=True)
        return
    yield Chunk(position, after.handovers + 1)


def settle(segments: list[Cue], voices: list[Span], *, is_cut: bool) -> tuple[list[Cue], float]:
    """A window's cues, and the second at which the next window starts."""
    if is_cut and len(segments) > 1 and segments[-1].end > WINDOW_SECONDS - SLACK_SECONDS:
        segments = segments[:-1]  # It may end in mid-word; the next window hears it whole.
    # Whisper often stops early. What it leaves is heard again.
    settled = segments[-1].end if segments else voices[0][1]
    if voices[-1][1] < settled + SLACK_SECONDS:
        settled = max(settled, voices[-1][1])
    return [cue for segment in segments for cue in caption_cues(segment, voices)], max(settled, 1.0)


def find_voices(samples: np.ndarray) -> list[Span]:
    """The detector starts afresh every few seconds: after long music it misses a voice over that music."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(min_speech_duration_ms=200, min_silence_duration_ms=400, speech_pad_ms=100)
    voices: list[Span] = []
    for offset in range(0, len(samples), LISTENING_SECONDS * RATE):
        piece = samples[offset : offset + LISTENING_SECONDS * RATE]
        if not piece.any():
            continue
        gain = min(MAX_GAIN, 0.9 / np.abs(piece).max())  # It also misses a quiet recording.
        for span in get_speech_timestamps(piece * gain, options):
            start, end = (offset + span["start"]) / RATE, (offset + span["end"]) / RATE
            goes_on = voices and start - voices[-1][1] < LEAD_IN_SECONDS
            voices.append((voices.pop()[0] if goes_on else start, end))
    return voices


class Scribe:
    def __init__(self, folder: Path, engine: Engine) -> None:
        from faster_whisper.feature_extractor import FeatureExtractor
        from tokenizers import Tokenizer

        self._engine = engine
        self._spectrogram = FeatureExtractor()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._time_zero = self._tokenizer.get_vocab()["<|notimestamps|>"] + 1

    def read(self, samples: np.ndarray, language_before: str | None) -> tuple[Reading, str]:
        """One window's reading, and its language."""
        padded = np.pad(samples, (0, WINDOW - len(samples)))
        odds = self._engine.hear(self._spectrogram(padded, padding=0)[None])
        first, second = sorted(odds, key=odds.__getitem__, reverse=True)[:2]
        # An accent misleads Whisper, which then translates. The right language reads far more surely.
        is_clear = odds[first] >= SURE_OF_LANGUAGE or first == language_before
        rivals = set() if is_clear else {second, language_before or second}
        best, language = self._write(first), first
        for rival in sorted(rivals):
            if (reading := self._write(rival)).beats(best):
                best, language = reading, rival
        return best, language

    def _write(self, language: str) -> Reading:
        reading = self._engine.write(language)
        text = self._tokenizer.decode([token for token in reading.tokens if token < self._time_zero]).encode()
        is_looping = len(text) > LOOPING_COMPRESSION * len(zlib.compress(text))
        return self._engine.write(language, no_repeats=4) if is_looping else reading

    def segments(self, reading: Reading, length: float) -> Iterator[Cue]:
        """Tokens run <start> words <end> <start> words <end>. The last end may be missing."""
        start, text = 0.0, ""
        for is_time, run in groupby(reading.tokens, lambda token: token >= self._time_zero):
            if not is_time:
                text = " ".join(self._tokenizer.decode(list(run)).replace("\ufffd", "").split())
                continue
            times = [min((token - self._time_zero) * TICK_SECONDS, length) for token in run]
            if text:
                yield Cue(start, times[0], text)
            start, text = times[-1], ""
        if text:
            yield Cue(start, length, text)
