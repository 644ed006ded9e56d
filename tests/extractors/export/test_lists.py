"""Lists and timelines, read back as other programs would read them."""

import csv
import json
import sys
from fractions import Fraction
from xml.etree import ElementTree

import av
import opentimelineio as otio
import pytest
from opentimelineio.opentime import to_timecode

from extractors.errors import InputError
from extractors.export.excerpt import Excerpt
from extractors.export.saving import save
from extractors.media.probe import probe
from extractors.text.subtitles.files import find_subtitles, read_subtitles
from tests.clock_videos import write_clock_video

NAME = '-it\'s «動画» & "more" #1'
AWKWARD = '=HYPERLINK("x") <b> --> & \x0b\n\n001  AX V C'
MOMENTS = [Excerpt(3, 3.5, "ёж", 0.9, " @all"), Excerpt(1, 2, AWKWARD, 0.25)]
NTSC = Fraction(30_000, 1001)


@pytest.fixture
def media(tmp_path):
    return probe(write_clock_video(tmp_path / f"{NAME}.mp4", audio="aac"))


def write_timed(path, rate, timecode, seconds=4):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("mjpeg", rate, width=16, height=16, pix_fmt="yuvj420p")
        stream.metadata.update({"timecode": timecode} if timecode else {})
        frame = av.VideoFrame(16, 16, "yuvj420p")
        for number in range(round(seconds * rate)):
            frame.pts, frame.time_base = number, 1 / Fraction(rate)
            output.mux(stream.encode(frame))
    return probe(path)


def test_tables_keep_the_ranking_and_hold_no_formula(media, tmp_path):
    with save(media, MOMENTS, tmp_path / "a.csv", padding=0.75).open(
        encoding="utf-8-sig", newline=""
    ) as file:
        assert list(csv.reader(file)) == [
            ["video", "query", "start", "end", "confidence", "quote"],
            [f"'{NAME}.mp4", "ёж", "2.25", "4.0", "0.9", "' @all"],
            [f"'{NAME}.mp4", f"'{AWKWARD}", "0.25", "2.75", "0.25", ""],
        ]
    content = json.loads(save(media, MOMENTS, tmp_path / "a.json").read_bytes())
    assert content["video"] == f"{NAME}.mp4"
    assert [Excerpt(**moment) for moment in content["moments"]] == MOMENTS


def test_chapters_follow_the_clock_and_are_not_taken_for_subtitles(media):
    chapters = save(media, [*MOMENTS, Excerpt(3.2, 3.8, "cat")], media.path.with_suffix(".vtt"))
    assert chapters.read_text("utf-8").count("-->") == 2
    first, second = read_subtitles(chapters)
    assert (first.start, first.end, second.start, second.end, second.text) == (1, 2, 3, 3.8, "ёж / cat")
    assert find_subtitles(media) is None


def test_joined_chapters_keep_each_query_once(media, tmp_path):
    moments = [Excerpt(1, 3, query) for query in ("", "a cart", "a car", "a cart")]
    (chapter,) = read_subtitles(save(media, moments, tmp_path / "a.vtt"))
    assert chapter.text == "a cart / a car"


@pytest.mark.parametrize(
    ("rate", "timecode", "counted_at", "expected"),
    [
        (25, None, 25, ["00:00:01:00", "00:00:02:00"]),
        (24, "10:59:58:12", 24, ["10:59:59:12", "11:00:00:12"]),
        (NTSC * 4 / 5, "01:00:00:00", NTSC * 4 / 5, ["01:00:01:00", "01:00:02:00"]),
        (NTSC, "01:00:58:15", NTSC, ["01:00:59:15", "01:01:00:15"]),
        (NTSC, "01:00:58;15", NTSC, ["01:00:59;15", "01:01:00;17"]),
        (2 * NTSC, "00:08:58;30", 2 * NTSC, ["00:08:59;30", "00:09:00;34"]),
        (15, None, 30, ["00:00:01:00", "00:00:02:00"]),
    ],
)
def test_timelines_are_at_the_sources_rate_and_timecode(tmp_path, rate, timecode, counted_at, expected):
    media, drops = write_timed(tmp_path / "camera.mov", rate, timecode), ";" in expected[0]
    second = round(counted_at) / float(counted_at)
    moments = [Excerpt(3 * second, 3.5), Excerpt(second, 2 * second)]

    edl = save(media, moments, tmp_path / "cut.edl")
    lines = edl.read_text().splitlines()
    assert lines[1] == ("FCM: DROP FRAME" if drops else "FCM: NON-DROP FRAME")
    assert lines[3].split()[4:6] == expected
    xml = save(media, moments, tmp_path / "cut.xml")
    for path, options in [(edl, {"rate": float(counted_at)}), (xml, {})]:
        timeline = otio.adapters.read_from_file(str(path), **options)
        first, later = timeline.find_clips()
        edges = [first.source_range.start_time, first.source_range.end_time_exclusive()]
        assert [to_timecode(edge, float(counted_at), drops) for edge in edges] == expected
        assert edges[0].rate == pytest.approx(float(counted_at))
        assert later.range_in_parent().start_time.value == round(counted_at)
    assert ElementTree.parse(xml).findtext(".//file/timecode/displayformat") == ("DF" if drops else "NDF")


def test_timelines_carry_the_sound_and_keep_text_as_text(media, tmp_path):
    for name, options in [("cut.edl", {"rate": 30}), ("cut.xml", {})]:
        timeline = otio.adapters.read_from_file(str(save(media, MOMENTS, tmp_path / name)), **options)
        assert {track.kind for track in timeline.tracks} == {"Video", "Audio"}
        for track in timeline.tracks:
            assert [clip.source_range.start_time.to_seconds() for clip in track] == [1, 3]
    assert timeline.tracks[0][0].media_reference.target_url == media.path.as_uri()
    assert timeline.tracks[0][0].name == '=HYPERLINK("x") <b> --> & 001 AX V C'
    assert tmp_path.name not in save(media, MOMENTS, tmp_path / "away.xml", reveal_path=False).read_text()


def test_sound_alone_makes_a_timeline_of_sound(tmp_path):
    media = probe(write_clock_video(tmp_path / "talk.flac", None, "flac"))
    for name, options in [("cut.edl", {"rate": 30}), ("cut.xml", {})]:
        timeline = otio.adapters.read_from_file(str(save(media, MOMENTS, tmp_path / name)), **options)
        assert {(track.kind, track.duration().to_seconds()) for track in timeline.tracks} == {("Audio", 1.5)}


def test_a_timeline_without_its_library_is_refused_before_any_work(planted_video, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    with pytest.raises(InputError, match="extra `timelines`"):
        save(probe(planted_video.path), MOMENTS, tmp_path / "cut.edl")
    assert not list(tmp_path.iterdir())
