import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.cli import main
from extractors.pictures.pictures import Pictures
from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.library import searching
from grounding.library import store as store_module
from grounding.library.recording import Recording
from grounding.library.rows import Entry
from grounding.library.store import Store
from grounding.spans import iou
from scrubless import InputError, Library
from tests.videos import photo, write_video

PLANTED = [
    ("a cat", "cat.mp4", (12.4, 17.6)),
    ("an astronaut in an orange suit", "space.mp4", (7, 15)),
    ("Parking costs nine euros a day.", "talk.mp4", (8, 11.5)),
    (photo("astronaut"), "space.mp4", (7, 15)),
]


@pytest.fixture(scope="module")
def shared(finder, library_videos, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("shared") / "it's a #library? 100%", finder)
    library.index(library_videos)
    return library


@pytest.mark.parametrize(("query", "name", "span"), PLANTED, ids=["seen", "subfolder", "said", "picture"])
def test_finds_the_planted_moment_in_the_right_video(shared, query, name, span):
    answer = shared.search(query)
    best = answer.moments[0]
    assert answer.found and best.available and best.video.name == name
    assert iou(span, (best.start, best.end)) > 0.8
    assert answer.matches == [best] and len(answer.moments) == 5
    assert all(best.confidence > guess.confidence for guess in answer.moments[1:])


def test_a_library_of_one_video_answers_as_find_does(finder, planted_video, tmp_path):
    library = Library(tmp_path / "library", finder)
    library.index(planted_video.path.parent)
    with finder.open(planted_video.path) as video:
        answers = video.find(planted_video.query), library.search(planted_video.query)
    alone, stored = ([(one.start, one.end, one.confidence) for one in answer.matches] for answer in answers)
    assert alone and np.array(stored) == pytest.approx(np.array(alone), abs=0.02)


def test_what_is_in_no_video_is_not_found(shared):
    answer = shared.search("a dog jumps into the lake")
    assert not answer.found and not answer.matches and answer.moments


def test_answers_without_the_files_or_the_cache(library, folder, finder, tmp_path, monkeypatch):
    monkeypatch.setattr(finder, "check", False)  # A second look needs the files.
    before = [library.search(query).moments for query, *_ in PLANTED]
    shutil.rmtree(folder)
    monkeypatch.setenv("SCRUBLESS_CACHE", str(tmp_path / "empty"))
    after = [Library(library.path, finder).search(query).moments for query, *_ in PLANTED]
    assert after == [[replace(moment, available=False) for moment in moments] for moments in before]
    assert not (tmp_path / "empty" / "features").exists()


@pytest.mark.parametrize(
    "text", ["' OR 1=1 --", '"parking', "words:(a AND NOT", "a*", "停车 🚗", "\\ %_ \0 a"]
)
def test_a_query_is_only_ever_text(shared, text):
    assert shared.search(text).moments


def test_the_command_prints_each_moments_video(shared, library_videos, capsys):
    assert main(["search", "a cat", "grass", "--library", str(shared.path), "--json", "--top", "1"]) == 0
    videos = [json.loads(line)["moments"][0]["video"] for line in capsys.readouterr().out.splitlines()]
    assert videos == [str(library_videos / "cat.mp4"), str(library_videos / "2024" / "space.mp4")]


def test_a_missing_library_is_refused_and_not_made(finder, tmp_path):
    with pytest.raises(InputError, match="no library at"):
        Library(tmp_path / "typo", finder).search("a cat")
    assert not (tmp_path / "typo").exists()


def test_three_planted_short_shots_are_all_found(library, tmp_path):
    (shots := tmp_path / "shots").mkdir()
    write_video(shots / "one.mp4", [("grass", 9), ("rocket", 2), ("coins", 8), ("rocket", 2), ("brick", 5)])
    write_video(shots / "two.mp4", [("coffee", 13.4), ("rocket", 2), ("camera", 7)])
    library.forget(tmp_path / "videos" / "cat.mp4")  # It has a rocket too.
    library.index(shots)
    answer = library.search("a rocket on the launch pad", top=1)
    found = sorted((one.video.name, one.start, one.end) for one in answer.matches)
    assert [name for name, *_ in found] == ["one.mp4", "one.mp4", "two.mp4"]
    np.testing.assert_allclose([span for _, *span in found], [(9, 11), (19, 21), (13.4, 15.4)], atol=0.21)
    assert answer.moments == answer.matches[:1]


@pytest.fixture(scope="module")
def plant(finder):
    """Adds a video with no file, of 3 s shots of grass. Those that start at `times` show cells."""
    pictures = np.stack([photo(name, (224, 224)) for name in ("grass", "immunohistochemistry")])
    grass, cells = finder.encoders.pictures.embed_images(pictures)
    rng = np.random.default_rng(0)

    def add(store, name, seconds, times, *said, noise=0.004):
        borders = np.arange(0.0, seconds + 1, 3)
        shown = np.isin(borders[:-1], times)
        embeddings = unit(
            np.where(shown[:, None], cells, grass) + rng.normal(0, noise, (len(shown), len(cells)))
        )
        cuts = np.diff(shown, prepend=~shown[0])
        (video,) = store.add(
            [Recording(seconds, Pictures(borders, borders[:-1] + 1.5, cuts, embeddings), *said)]
        )
        store.put([Entry(Path(name), Path(), Path(), 0, 0, "", "", video, seconds)])

    return add


def test_matches_deep_in_a_long_video_are_found_beside_one_that_takes_every_hit(library, plant, monkeypatch):
    """With the compressed index, too, and rows added after it was made."""
    monkeypatch.setattr(store_module, "INDEXED_FROM_ROWS", 1000)
    store, line = Store(library.path), "The combination of the safe is 4471."
    cues = [Cue(time, time + 4, line if time == 3100 else "Yes, well.") for time in range(0, 3600, 20)]
    lines = library.finder.encoders.sentences.embed_lines([line, "Yes, well."])
    plant(store, "still", 3600, range(3600), noise=0.001)
    store.tidy()
    plant(
        store,
        "long",
        3600,
        [*range(600, 612), *range(2700, 2724)],
        cues,
        lines[[int(cue.text != line) for cue in cues]],
    )
    assert "vector" in {index.name for index in store.tables["pictures"].list_indices()}
    matches = library.search(photo("immunohistochemistry")).matches
    spans = sorted((one.start, one.end) for one in matches if one.video.name == "long")
    assert spans == [(600, 612), (2700, 2724)]
    said = library.search("the combination is 4471").moments[0]
    assert said.quote == line and iou((3100, 3104), (said.start, said.end)) > 0.5


def test_every_video_that_holds_the_thing_has_its_match(library, plant):
    store, count = Store(library.path), 2 * searching.SEEN_AT_ONCE + 1
    for number in range(count):
        plant(store, str(number), 30, [12, 15])
    matches = library.search(photo("immunohistochemistry")).matches
    assert sorted((int(one.video.name), one.start, one.end) for one in matches) == [
        (number, 12, 18) for number in range(count)
    ]
