"""Choosing among a file's sound and subtitle tracks, and shifting subtitles."""

import pytest

from app.cli import main
from extractors.errors import InputError
from extractors.export.playback import playable
from extractors.media.probe import probe
from extractors.text.cue import Cue
from extractors.text.speech.whisper import Whisper
from extractors.text.subtitles.files import choose_subtitles, to_srt
from tests.clock_videos import beeps, write_bilingual, write_clock_video


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return write_bilingual(tmp_path_factory.mktemp("tracks") / "film.mkv")


def test_the_chosen_sound_is_the_one_heard_played_and_cut(film, tmp_path):
    english, french = probe(film), probe(film, "FRA")
    assert french == probe(film, 2)
    delay = beeps(english)[0] - 2
    for track, media, beep in [("1", english, 2 + delay), ("fra", french, 3 + delay)]:
        assert beeps(media) == pytest.approx([beep], abs=0.01)
        assert beeps(probe(playable(media, tmp_path))) == pytest.approx([beep], abs=0.03)
        out = tmp_path / f"{track}.wav"
        assert main(["clip", str(film), "1", "0:04", "--audio-track", track, "-o", str(out)]) == 0
        assert beeps(probe(out)) == pytest.approx([beep - 1], abs=0.01)


def test_each_sound_track_has_its_own_transcript(film):
    whisper = Whisper("cpu")
    assert whisper.transcribe(probe(film)) == whisper.cached(probe(film, 1)) == []
    assert whisper.cached(probe(film, 2)) is None


def test_subtitles_are_chosen_and_shifted(film, finder, capsys):
    with finder.open(film, subtitle_track="fra", subtitle_shift=-1) as video:
        ((start, text),) = [(cue.start, cue.text) for cue in video.cues]
        assert (start, text) == (pytest.approx(2, abs=0.03), "Bonjour")
        video.set_subtitles()
        assert [cue.text for cue in video.cues] == ["Hello"]
        assert video.status().heard is None
        video.set_subtitles(track="none")
        assert (video.cues, video.status().heard) == ([], 0)
    assert main(["transcript", str(film), "--subtitle-track", "2", "--subtitle-shift", "-3.2"]) == 0
    start, end, text = capsys.readouterr().out.split()
    assert (float(start), float(end), text) == (0, pytest.approx(0.3, abs=0.03), "Bonjour")


def test_an_editors_subtitles_that_start_at_one_hour_can_be_shifted_back(film, tmp_path):
    (path := tmp_path / "late.srt").write_text(to_srt([Cue(3601, 3602, "Hi")]))
    with pytest.raises(InputError, match="shift them"):
        choose_subtitles(probe(film), path)
    assert choose_subtitles(probe(film), path, shift=-3600) == [Cue(1, 2, "Hi")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--audio-track 3", "no audio track 3: choose from 1 (eng), 2 (fra)."),
        ("--subtitle-track deu", "no subtitle track deu"),
        ("--subtitle-shift 1500", "none inside the video"),
        ("--subtitle-shift nan", "give a number"),
        ("--subtitle-track none --subtitle-shift 1", "there are none"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(film, capsys, options, cause):
    assert main(["transcript", str(film), *options.split()]) == 2
    assert cause in capsys.readouterr().err


def test_a_browser_without_h264_is_given_webm(tmp_path):
    for name, video in [("h264.mp4", "libx264"), ("vp9.mp4", "libvpx-vp9")]:
        media = probe(write_clock_video(tmp_path / name, video, "aac"))
        copy = probe(playable(media, tmp_path, webm=True))
        assert (copy.path.suffix, copy.video_codec, copy.audio_codec) == (".webm", "vp9", "opus")
        assert beeps(copy) == pytest.approx(beeps(media), abs=0.01)
    assert playable(copy, tmp_path, webm=True) == copy.path
