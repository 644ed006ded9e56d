import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assets import EXAMPLE_SUBTITLES, EXAMPLE_VIDEO
from extractors.cache import Cache
from extractors.errors import InputError
from extractors.media.audio import SoundWindow
from extractors.media.probe import probe
from extractors.text.cue import Cue
from extractors.text.speech import whisper as speech
from extractors.text.speech import windows as speech_windows
from extractors.text.speech.cues import LONGEST_CHARACTERS, caption_cues
from extractors.text.speech.engines import Reading, TorchEngine
from extractors.text.speech.whisper import SIZES, Whisper
from extractors.text.speech.windows import RATE, WINDOW, Chunk, Model, Scribe, listen
from extractors.text.subtitles.files import read_subtitles
from tests.clock_videos import write_clock_video, write_sound

PLANTED = {40.0: (1, "spare key"), 95.0: (5, "last bus")}
"""Second -> which of the example's lines is said then, and some of its words."""


def line(index):
    cue = read_subtitles(EXAMPLE_SUBTITLES)[index]
    sound = SoundWindow(probe(EXAMPLE_VIDEO), RATE)
    return sound.read(round(cue.start * RATE), round((cue.end - cue.start) * RATE))


def noise(seconds):
    return np.random.default_rng(0).normal(0, 0.1, seconds * RATE)


def music(seconds):
    """Plucked chords with overtones and vibrato, over a drum."""
    random, times = np.random.default_rng(1), np.arange(RATE // 2) / RATE
    phase = 2 * np.pi * times + 0.01 * np.sin(2 * np.pi * 6 * times)
    beats = []
    for pitches in 110 * 2 ** (random.choice([0, 3, 5, 7, 10, 12, 15, 19], (2 * seconds, 3)) / 12):
        chord = sum(
            np.sin(overtone * pitch * phase) / overtone for pitch in pitches for overtone in (1, 2, 3)
        )
        beats.append(
            0.1 * chord * np.exp(-3 * times) + random.normal(0, 0.2, len(times)) * np.exp(-40 * times)
        )
    return np.concatenate(beats)


def fresh_whisper(folder, size="base"):
    whisper = Whisper("cpu", size=size)
    whisper.cache = Cache(folder)
    return whisper


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Two lines far apart, in silence, noise and music."""
    samples = np.concatenate([np.zeros(10 * RATE), noise(10), 0.2 * music(100)])
    for second, (index, _) in PLANTED.items():
        said = line(index)
        samples[round(second * RATE) :][: len(said)] += said
    return probe(write_sound(tmp_path_factory.mktemp("speech") / "planted.wav", samples))


@pytest.fixture(scope="module")
def transcribed(planted, tmp_path_factory):
    whisper = fresh_whisper(tmp_path_factory.mktemp("cache"))
    return whisper, whisper.transcribe(planted)


def test_planted_lines_are_found_at_their_times_and_nothing_else(transcribed):
    cues = transcribed[1]
    assert len(cues) == len(PLANTED)
    for cue, (second, (index, words)) in zip(cues, PLANTED.items(), strict=True):
        assert words in cue.text.lower()
        assert (cue.start, cue.end) == pytest.approx((second, second + len(line(index)) / RATE), abs=0.5)


def test_a_transcript_is_made_once_for_each_size(transcribed, planted, monkeypatch):
    whisper, cues = transcribed
    monkeypatch.delattr(speech, "stream_isolated")
    assert whisper.cached(planted) == whisper.transcribe(planted) == cues
    assert fresh_whisper(whisper.cache.root, "tiny").cached(planted) is None


def test_cancelled_work_resumes_where_it_stopped(transcribed, planted, tmp_path):
    whisper, cancelled, reports = fresh_whisper(tmp_path), threading.Event(), []
    so_far = whisper.transcribe(planted, lambda _, part: part > 0.4 and cancelled.set(), cancelled)
    assert so_far == transcribed[1][:1]
    assert whisper.cached(planted) is None

    assert fresh_whisper(tmp_path).transcribe(planted, lambda _, part: reports.append(part)) == transcribed[1]
    assert reports == sorted(reports)
    assert reports[0] > 0.4
    assert reports[-1] == 1


def test_without_a_voice_there_is_no_text_and_no_download(tmp_path, monkeypatch):
    monkeypatch.delattr(Whisper, "prepare")
    hum = 0.3 * np.sin(2 * np.pi * 50 * np.arange(10 * RATE) / RATE)
    samples = np.concatenate([np.zeros(35 * RATE), noise(10), noise(10) / 100, hum, music(40)])
    whisper = fresh_whisper(tmp_path)
    assert whisper.transcribe(probe(write_sound(tmp_path / "music.wav", samples))) == []
    assert whisper.transcribe(probe(write_clock_video(tmp_path / "silent.mp4"))) == []


def test_a_quiet_voice_is_detected():
    ((start, end),) = speech_windows.find_voices(np.pad(line(5) / 200, 3 * RATE))
    assert (start, end) == pytest.approx((3, 3 + len(line(5)) / RATE), abs=0.3)


def test_the_gpu_engine_reads_the_same_line():
    weights = SIZES["base"].folder()
    scribe = Scribe(weights, TorchEngine(weights, "cpu"))
    reading, language = scribe.read(line(5), "<|en|>")
    (segment,) = scribe.segments(reading, WINDOW / RATE)
    assert language == "<|en|>"
    assert "last bus" in segment.text
    assert segment.end == pytest.approx(len(line(5)) / RATE, abs=0.6)
    assert -1 < reading.log_probability < 0


class Accented:
    """An engine that hears Dutch first, but reads more surely in the language really spoken."""

    def __init__(self, spoken):
        self.spoken = spoken

    def hear(self, spectrogram):
        return {"<|nl|>": 0.6, "<|en|>": 0.4}

    def write(self, language, no_repeats=0):
        return Reading([2425], -0.2 if language == self.spoken else -0.6)


@pytest.mark.parametrize(("spoken", "hands_over"), [("<|en|>", False), ("<|nl|>", True)])
def test_only_another_language_and_not_an_accent_calls_for_the_larger_model(
    tmp_path, monkeypatch, spoken, hands_over
):
    monkeypatch.setattr(speech_windows, "load_engine", lambda *_: Accented(spoken))
    monkeypatch.setattr(speech_windows, "NICENESS", 0)
    media, weights = probe(write_sound(tmp_path / "line.wav", line(2))), SIZES["base"].folder()
    chunks = list(listen(media, Chunk(handovers=1), Model(weights, weights, "cpu", english_only=True)))
    assert (chunks == [Chunk(handovers=2)]) == hands_over
    assert chunks[-1].last != hands_over


def test_neither_babble_nor_a_fragment_beats_a_fair_reading():
    fair = Reading([1] * 40, -0.7)
    assert Reading([1] * 45, -0.2).beats(fair)
    assert not Reading([1] * 90, -0.4).beats(fair)
    assert not Reading([1] * 5, -0.9).beats(fair)


def test_an_unknown_size_is_refused(monkeypatch):
    monkeypatch.setenv("SCRUBLESS_WHISPER", "huge")
    with pytest.raises(InputError, match="auto, tiny, base, small"):
        Whisper("cpu")


def test_a_long_segment_is_split_at_the_sentence_and_skips_the_pause():
    cues = caption_cues(Cue(0, 20, "Lift the lid gently. Now add all the rice."), [(2, 4), (15, 17)])
    assert [cue.text for cue in cues] == ["Lift the lid gently.", "Now add all the rice."]
    assert [time for cue in cues for time in (cue.start, cue.end)] == pytest.approx([2, 4, 15, 17], abs=0.2)


def test_words_far_from_any_voice_are_dropped():
    assert caption_cues(Cue(10, 20, "Thanks for watching!"), [(1, 4)]) == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from([" a", " word", " longer,", " end.", "語", "です。"]), min_size=1, max_size=120),
    st.lists(st.integers(0, 30), min_size=2, max_size=12, unique=True).map(sorted),
)
def test_captions_keep_every_word_in_order_and_are_short(words, edges):
    text = "".join(words).strip()
    cues = caption_cues(Cue(0, 30, text), list(zip(edges[::2], edges[1::2], strict=False)))
    assert "".join(cue.text for cue in cues).replace(" ", "") == text.replace(" ", "")
    assert all(len(cue.text) <= LONGEST_CHARACTERS and cue.start < cue.end for cue in cues)
    assert all(before.end <= after.start + 1e-9 for before, after in pairwise(cues))
