"""Clips hold the frames that the model saw, with the sound in step, whatever the source."""

import os
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.errors import InputError
from extractors.export.clips import FORMS as CLIP_FORMS
from extractors.export.clips import write_clip
from extractors.export.excerpt import Excerpt
from extractors.export.saving import save
from extractors.media import seeking
from extractors.media.frames import read_frames
from extractors.media.probe import probe
from tests.clock_videos import (
    BEEP_SECONDS,
    FORMS,
    FPS,
    beeps,
    read_clock,
    shown,
    write_clock_video,
    write_form,
)

SIZE = (32, 24)


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    return probe(write_clock_video(tmp_path_factory.mktemp("clips") / "plain.mp4", audio="aac", seconds=25))


@pytest.mark.parametrize("name", FORMS)
def test_a_clip_shows_what_the_model_saw_with_the_sound_in_step(tmp_path, name):
    source = probe(write_form(tmp_path, name)[0])
    clip = probe(save(source, [Excerpt(1.26, 3.26)], tmp_path / "clip.mp4"))
    times, faces = shown(clip.path)

    seen = [read_clock(picture) for picture in read_frames(source, np.arange(1.26, 3.255, 0.01), SIZE)]
    assert faces.tolist() == sorted(set(seen))
    assert times[0] == 0
    assert 2 - 1e-3 <= clip.duration <= 2 + 2 / FPS
    assert (clip.video_codec, clip.rotation, clip.hdr) == ("h264", 0, False)
    assert (clip.width, clip.height) == (source.width, source.height)
    if source.has_audio:
        (beep,) = beeps(source)
        picture_at_beep = read_clock(read_frames(source, [beep + 0.05], SIZE)[0])
        assert faces[times <= beeps(clip)[0] + 0.05][-1] == picture_at_beep
        assert beep - 1.26 - 0.01 <= beeps(clip)[0] <= beep - 1.26 + 1 / FPS


@settings(max_examples=15, deadline=None, derandomize=True)
@given(first=st.integers(0, 240), count=st.integers(1, 9), error=st.sampled_from([-5e-4, 0, 5e-4]))
def test_a_cut_between_frames_takes_exactly_those_frames(media, tmp_path_factory, first, count, error):
    excerpt = Excerpt(max(first / FPS + error, 0), (first + count) / FPS + error)
    times, faces = shown(path := save(media, [excerpt], tmp_path_factory.mktemp("cut") / "clip.mp4"))
    assert faces * FPS == pytest.approx(range(first, first + count))
    assert times * FPS == pytest.approx(range(count), abs=1e-3)
    assert probe(path).duration == pytest.approx(count / FPS, abs=0.03)


@pytest.mark.parametrize("suffix", CLIP_FORMS)
def test_a_reel_joins_padded_moments_in_order_and_shows_nothing_twice(media, tmp_path, suffix):
    moments = [Excerpt(20.2, 20.4), Excerpt(1.9, 2.3), Excerpt(0.1, 0.3), Excerpt(2.4, 2.5)]
    reel = probe(save(media, moments, tmp_path / f"-it's «動画»{suffix}", padding=0.2))
    assert reel.duration == pytest.approx(2.1, abs=0.06)
    assert (reel.has_video, reel.has_audio) == (suffix not in (".m4a", ".mp3", ".wav"), suffix != ".gif")
    if reel.has_video:
        times, faces = shown(reel.path)
        assert faces * FPS == pytest.approx([*range(5), *range(17, 27), *range(200, 206)])
        assert (times - times[0]) * FPS == pytest.approx(range(21), abs=0.02)
    if reel.has_audio:
        assert beeps(reel) == pytest.approx([0.5 + BEEP_SECONDS - 1.7], abs=0.01)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.flac", "flac"), ("a.webm", "libopus")])
def test_sound_alone_is_cut_to_the_sample_after_a_seek(tmp_path, name, codec):
    source = probe(write_clock_video(tmp_path / name, None, codec, seconds=9, beep_seconds=7))
    clip = probe(save(source, [Excerpt(6.5, 99)], tmp_path / "clip.mp4"))
    assert beeps(clip) == pytest.approx([beeps(source)[0] - 6.5], abs=0.003)
    assert clip.duration == pytest.approx(source.duration - 6.5, abs=0.03)


@pytest.mark.parametrize("name", ["long.mp4", "long.mkv", "long.ts", "long.avi"])
def test_a_late_cut_is_in_step_and_reads_no_more_than_an_early_one(tmp_path, monkeypatch, name):
    source = probe(write_clock_video(tmp_path / name, audio="mp2", seconds=25, beep_seconds=23))
    read, packets = [], seeking.packets

    def counted(*streams):
        for packet in packets(*streams):
            read[-1] += 1
            yield packet

    for module in ("seeking", "audio"):
        monkeypatch.setattr(f"extractors.media.{module}.packets", counted)
    for start in (5.55, 22.55):
        read.append(0)
        list(write_clip(source, [(start, start + 1)], CLIP_FORMS[".mp4"], tmp_path / "clip.mp4"))
    assert read[1] < 1.3 * read[0]
    times, faces = shown(tmp_path / "clip.mp4")
    assert faces[0] == read_clock(read_frames(source, [22.55], SIZE)[0])
    assert beeps(probe(tmp_path / "clip.mp4")) == pytest.approx(times[faces == 23], abs=0.03)


def test_a_name_that_is_not_utf8_is_read_and_cut(tmp_path):
    source = probe(write_clock_video(tmp_path / os.fsdecode(b"caf\xe9 %d.mp4")))
    assert read_clock(read_frames(source, [1.25], SIZE)[0]) == 1.2
    assert shown(save(source, [Excerpt(1.25, 1.3)], source.path.with_suffix(".mov")))[1].tolist() == [1.2]
    assert "caf" in save(source, [Excerpt(1, 2)], tmp_path / "cut.xml").read_text()


def test_a_video_of_one_frame_gives_that_frame(tmp_path):
    source = probe(write_clock_video(tmp_path / "still.mp4", numbers=[7]))
    for name in ("clip.mp4", "clip.gif"):
        assert shown(save(source, [Excerpt(0, 5)], tmp_path / name)).tolist() == [[0], [0.7]]


def test_no_file_is_replaced_unasked_and_the_source_never(media, tmp_path):
    (taken := tmp_path / "taken.mp4").write_text("mine")
    (alias := tmp_path / "alias.mp4").hardlink_to(media.path)
    with pytest.raises(InputError, match="exists already"):
        save(media, [Excerpt(0, 1)], taken)
    for itself in (media.path, alias):
        with pytest.raises(InputError, match="video itself"):
            save(media, [Excerpt(0, 1)], itself, overwrite=True)
    late = tmp_path / "late.mp4"
    with pytest.raises(InputError, match="exists already"):
        save(media, [Excerpt(0, 1)], late, progress=lambda *_: late.write_text("mine"))
    assert taken.read_text() == late.read_text() == "mine"
    assert probe(save(media, [Excerpt(0, 1)], taken, overwrite=True)).duration == pytest.approx(1)


def test_a_cut_that_is_stopped_leaves_nothing(media, tmp_path):
    stop = threading.Event()
    with pytest.raises(CancelledError):
        save(media, [Excerpt(0, 25)], tmp_path / "clip.mp4", progress=lambda *_: stop.set(), cancelled=stop)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("span", "name", "padding", "cause"),
    [
        ((3, 2), "clip.mp4", 0, "later end"),
        ((float("nan"), 2), "clip.mp4", 0, "later end"),
        ((70, 80), "clip.mp4", 0, "ends at 70 s"),
        ((1, 2), "clip.mp4", -1, "padding"),
        ((1, 2), "clip.doc", 0, "format"),
        ((1, 2), "clip.mp3", 0, "no sound"),
        ((0, 65), "clip.gif", 0, "at most 60 s"),
        ((1, 2), "", 0, "folder"),
        ((1, 2), "silent.mp4/clip.mp4", 0, "Cannot write"),
        ((1, 2), 300 * "x" + ".mp4", 0, "Cannot write"),
    ],
)
def test_what_cannot_be_cut_is_refused_with_its_cause(tmp_path, span, name, padding, cause):
    source = probe(write_clock_video(tmp_path / "silent.mp4", numbers=[0, 699], video_options={"bf": "0"}))
    with pytest.raises(InputError, match=cause):
        save(source, [Excerpt(*span)], tmp_path / name, padding=padding)
    assert [path.name for path in tmp_path.iterdir()] == ["silent.mp4"]
