import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.cli import main
from extractors.media.timeline import Timeline, guess_cut
from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.library import store as store_module
from grounding.library.recording import Glance, Recording
from grounding.library.rows import Entry
from grounding.library.store import Store
from grounding.spans import iou
from scrubless import InputError, Library
from tests.videos import photo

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
    confidences = [moment.confidence for moment in answer.moments]
    assert confidences == sorted(confidences, reverse=True) and len(confidences) == 5


def test_what_is_in_no_video_is_not_found(shared):
    assert not shared.search("a dog jumps into the lake").found


def test_answers_without_the_files_or_the_cache(library, folder, finder, tmp_path, monkeypatch):
    before = [library.search(query).moments for query, *_ in PLANTED]
    shutil.rmtree(folder)
    monkeypatch.setenv("SCRUBLESS_CACHE", str(tmp_path / "empty"))
    after = [Library(library.path, finder).search(query).moments for query, *_ in PLANTED]
    assert after == [[replace(moment, available=False) for moment in moments] for moments in before]
    assert not (tmp_path / "empty" / "features").exists()


@pytest.mark.parametrize("text", ["' OR 1=1 --", '"parking', "words:(a AND NOT", "*", "停车 🚗", "\\ %_ \0"])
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


def test_a_moment_deep_in_a_long_video_keeps_its_time_beside_one_that_takes_every_hit(library, monkeypatch):
    """With the compressed index, too, and rows added after it was made."""
    monkeypatch.setattr(store_module, "INDEXED_FROM_ROWS", 1000)
    store, rng = Store(library.path), np.random.default_rng(0)
    encoders = library.finder.encoders
    pictures = np.stack([photo(name, (224, 224)) for name in ("grass", "immunohistochemistry")])
    grass, cells = encoders.pictures.embed_images(pictures)
    steps, line = np.arange(1, 7200, 3), "The combination of the safe is 4471."
    cues = [Cue(time, time + 4, line if time == 6100 else "Yes, well.") for time in range(0, 7200, 20)]
    lines = encoders.sentences.embed_lines([line, "Yes, well."])[[int(cue.text != line) for cue in cues]]
    for name, shown, noise in (("still", steps > 0, 0.001), ("long", abs(steps - 5010) < 12, 0.004)):
        embeddings = unit(np.where(shown[:, None], cells, grass) + rng.normal(0, noise, (len(steps), 768)))
        said = (cues, lines) if name == "long" else ()
        (video,) = store.add([Recording(7200, Glance(steps, steps * np.nan, embeddings), *said)])
        store.put([Entry(Path(name), Path(), Path(), 0, 0, "", "", video, 7200)])
        store.tidy()
    assert "vector" in {index.name for index in store.tables["pictures"].list_indices()}
    seen = [one for one in library.search(pictures[1], top=30).moments if one.video.name == "long"]
    assert iou((4998, 5022), (seen[0].start, seen[0].end)) > 0.7
    said = library.search("the combination is 4471").moments[0]
    assert said.quote == line and iou((6100, 6104), (said.start, said.end)) > 0.5


@pytest.mark.parametrize(
    ("keyframes", "large", "cut"), [([0, 60], 47, 4.7), ([0, 52], None, 5.2), ([0], None, np.nan)]
)
def test_a_cut_is_guessed_from_the_sizes_of_packets(keyframes, large, cut):
    frames = np.arange(100)
    is_key = np.isin(frames, keyframes)
    sizes = np.where(is_key | (frames == large), 9000, np.random.default_rng(0).integers(800, 1200, 100))
    assert guess_cut(Timeline(frames, frames / 10, sizes, is_key), 3.5, 6.5) == pytest.approx(
        cut, nan_ok=True
    )
