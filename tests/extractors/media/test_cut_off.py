"""A file that is cut off says so, and a whole one does not."""

from contextlib import ExitStack
from types import SimpleNamespace

import av
import pytest

from app.cli import main
from extractors.media.probe import probe
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt
from tests.clock_videos import write_clock_video


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


def join_tracks(target, files):
    with av.open(target, "w") as output, ExitStack() as opened:
        written = []
        for source in (opened.enter_context(av.open(str(file))) for file in files):
            copies = [output.add_stream_from_template(stream) for stream in source.streams]
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = copies[packet.stream.index]
                written.append(packet)
        output.mux(sorted(written, key=lambda packet: packet.dts * packet.time_base))
    return target


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_only_the_cut_copy_is_cut_off(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_clock_video(tmp_path / name, audio="aac", seconds=20, **options)
    assert not probe(path).cut_off
    assert probe(cut(path)).cut_off


def test_an_avi_that_was_streamed_and_so_states_no_length_is_whole(tmp_path):
    video, path = write_clock_video(tmp_path / "a.avi", "mpeg4"), tmp_path / "streamed.avi"
    with path.open("wb") as file:
        join_tracks(SimpleNamespace(name=path.name, write=file.write), [video])
    assert not probe(path).cut_off


@pytest.mark.parametrize("longer", ["subtitles", "second sound"])
def test_a_track_that_outlasts_the_picture_is_no_sign_of_a_cut(tmp_path, longer):
    video = write_clock_video(tmp_path / "a.mp4", audio="aac", seconds=12)
    if longer == "subtitles":
        (track := tmp_path / "track.srt").write_text(to_srt([Cue(9, 20, "The end")]))
    else:
        track = write_clock_video(tmp_path / "track.m4a", None, "aac", seconds=20)
    media = probe(join_tracks(tmp_path / "film.mkv", [video, track]))
    assert (media.duration, media.cut_off) == (pytest.approx(12, abs=0.1), False)


@pytest.mark.parametrize(
    "command",
    [
        "find a.mkv cat --model gmu",
        "transcript a.mkv",
        "clip a.mkv 1 2 -o a.csv --overwrite",
        "index . --library library",
    ],
)
def test_commands_say_where_it_ends(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    path = write_clock_video(tmp_path / "a.mkv", seconds=20)
    assert main(command.split()) == 0
    assert "cut off" not in capsys.readouterr().err
    duration = probe(cut(path)).duration
    assert main(command.split()) == 0
    assert f"a.mkv is cut off at 0:{duration:04.1f}" in capsys.readouterr().err
