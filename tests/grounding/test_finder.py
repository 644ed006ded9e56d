"""Searching the picture through the public API, with the shipped models."""

import shutil
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from assets import EXAMPLE_VIDEO
from grounding.checkpoint import checkpoint_path
from grounding.query import Query
from grounding.spans import iou
from scrubless import Finder, InputError, ModelError
from tests.videos import QUERIES, photo, write_video


def span(moment):
    return moment.start, moment.end


def hottest(answer):
    return answer.heatmap.times[np.argmax(answer.heatmap.scores)]


@pytest.fixture(scope="module")
def video(finder, planted_video):
    with finder.open(planted_video.path) as video:
        yield video


@pytest.fixture(scope="module")
def cat_thrice(finder, tmp_path_factory):
    """The cat is at 6-12 s, 30-36 s and 54-60 s, between different neighbours each time."""
    names = [
        "coffee",
        "chelsea",
        "rocket",
        "brick",
        "coins",
        "chelsea",
        "camera",
        "grass",
        "astronaut",
        "chelsea",
        "brick",
    ]
    with finder.open(
        write_video(tmp_path_factory.mktemp("thrice") / "a.mp4", [(name, 6) for name in names])
    ) as video:
        yield video


def test_a_planted_moment_is_found_to_the_frame(video, planted_video):
    answer = video.find(planted_video.query)
    assert answer.found
    assert answer.model == "GMU"
    assert span(answer.moments[0]) == pytest.approx((planted_video.start, planted_video.end), abs=0.01)
    assert answer.moments[0].confidence > 0.6
    assert planted_video.start < hottest(answer) < planted_video.end


def test_what_is_not_there_is_not_found_and_stays_cold(video, planted_video):
    answer = video.find("skiers race down a snowy mountain")
    assert not answer.found
    assert answer.moments
    assert max(answer.heatmap.scores) < 0.25 < 0.6 < max(video.find(planted_video.query).heatmap.scores)


@pytest.mark.parametrize("query", ["a cat", "🐈", "кошка", "<b>a & b</b>", "then", "cat " * 240, "a\udcff"])
def test_moments_are_ranked_apart_and_inside_the_video(video, query):
    moments = video.find(query, top=8).moments
    edges = [0, *(edge for moment in sorted(moments, key=span) for edge in span(moment)), video.duration]
    assert 1 <= len(moments) <= 8
    assert all(a <= b for a, b in pairwise(edges))
    assert all(0 <= moment.confidence <= 1 for moment in moments)


def test_five_seconds_in_an_hour_are_not_blurred(finder, tmp_path):
    rest = [(name, 450) for name in ("coffee", "rocket", "brick", "coins")]
    path = write_video(tmp_path / "hour.mp4", [*rest, ("grass", 37), ("chelsea", 5), *rest], fps=1)
    with finder.open(path) as video:
        answer, long_one = video.find("a cat"), video.find(QUERIES["coins"])
    assert span(answer.moments[0]) == pytest.approx((1837, 1842), abs=0.01)
    assert 1837 < hottest(answer) < 1842
    assert iou(span(long_one.moments[0]), [(1350, 1800), (3192, 3642)]).max() > 0.9


@pytest.mark.parametrize("seconds", [0.2, 1.2, 3])
def test_the_shortest_videos_have_an_answer(finder, tmp_path, seconds):
    with finder.open(write_video(tmp_path / "short.mp4", [("chelsea", seconds)])) as video:
        answer = video.find("a cat")
    assert answer.found
    assert 0 <= answer.moments[0].start < answer.moments[0].end <= video.duration


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("a cat, then a rocket on the launch pad", 6),
        ("a cat after rows of old coins", 30),
        ("a cat before a photographer with a tripod", 30),
        ("After an astronaut in an orange suit, a cat", 54),
    ],
)
def test_order_picks_the_occurrence(cat_thrice, query, start):
    answer = cat_thrice.find(query)
    assert iou(span(answer.moments[0]), (start, start + 6)) > 0.6
    assert start <= hottest(answer) <= start + 6
    assert answer.query == query


def test_the_answer_depends_on_no_earlier_query_or_indexing(finder, cat_thrice, tmp_path):
    """The copy has other bytes, so it starts from an empty cache."""
    copy = shutil.copy(cat_thrice.media.path, tmp_path / "copy.mp4")
    with copy.open("ab") as file:
        file.write(b"\0\0\0\x08free")
    with finder.open(copy) as fresh:
        *previews, final = fresh.stream(QUERIES["coins"])
    cat_thrice.find("a cat")
    cat_thrice.index()
    cat_thrice.source.pictures.wait()
    assert cat_thrice.status().seen == 1
    assert cat_thrice.find(QUERIES["coins"]) == final
    assert not any(answer.final for answer in previews)
    assert finder.grounder("gmu").preview(cat_thrice.source, Query("a cat")) is None  # It would only delay.


def test_a_picture_finds_its_scene_however_it_was_saved(video, planted_video, tmp_path):
    turned = Image.fromarray(photo("chelsea", (400, 300))[20:, 30:]).rotate(90, expand=True)
    exif = turned.getexif()
    exif[0x0112] = 6
    turned.save(tmp_path / "phone.jpg", exif=exif)
    for picture in (tmp_path / "phone.jpg", photo("chelsea")):
        answer = video.find(picture)
        assert answer.found
        assert iou(span(answer.moments[0]), (planted_video.start, planted_video.end)) > 0.9
    assert not video.find(photo("astronaut")).found


def test_explain_gives_the_maps_behind_the_answer(video, planted_video):
    explanation = video.explain("there is a cat")
    maps, edges = explanation.maps, explanation.edges
    first, last = np.unravel_index(maps["overlap"].argmax(), maps["overlap"].shape)
    assert explanation.answer == video.find("there is a cat")
    assert maps["confidence"][first, last] == pytest.approx(explanation.answer.moments[0].confidence, abs=0.2)
    assert iou((edges[first], edges[last + 1]), (planted_video.start, planted_video.end)) > 0.6
    assert max(explanation.words, key=lambda word: word[1])[0] == "cat"


def test_bad_requests_are_refused_by_name(finder, video, planted_video, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    with pytest.raises(InputError, match="empty"):
        video.find(" \n")
    with pytest.raises(InputError, match="1,000"):
        video.find("a" * 1001)
    with pytest.raises(InputError, match="1 or more"):
        video.find("a cat", top=0)
    with pytest.raises(InputError, match=r"notes\.png"):
        video.find(tmp_path / "notes.png")
    with pytest.raises(ModelError, match="gnu"):
        Finder("gnu")
    with finder.open(planted_video.path) as closed:
        pass
    with pytest.raises(InputError, match="closed"):
        closed.find("a cat")


def test_a_moment_takes_in_no_unrelated_neighbour(finder):
    with finder.open(EXAMPLE_VIDEO) as example:
        for query, truth in ((QUERIES["coffee"], (0, 7)), (QUERIES["rocket"], (28, 36))):
            assert span(example.find(query, model="gmu").moments[0]) == pytest.approx(truth, abs=0.1)


def test_an_order_that_never_happens_is_not_found(video):
    assert video.find("a cat after a rocket on the launch pad").found
    assert not video.find("a rocket on the launch pad after rows of old coins").found


def test_subtitles_timed_from_one_hour_are_refused(finder, planted_video, tmp_path):
    (tmp_path / "late.srt").write_text("1\n01:00:02,000 --> 01:00:04,000\nHello there.\n")
    with pytest.raises(InputError, match=r"late\.srt is at 3602 s"):
        finder.open(planted_video.path, subtitles=tmp_path / "late.srt")


def test_a_checkpoint_that_is_trained_again_is_loaded_again(finder, tmp_path):
    path = shutil.copy2(checkpoint_path("gmu"), tmp_path / "mine.safetensors")
    assert not finder.grounder(path).listens
    shutil.copy(checkpoint_path("pearl"), path)
    assert finder.grounder(path).listens
