"""Every time it happens, as tightly as it happens, or not at all: with the shipped GMU, unchecked."""

import numpy as np
import pytest

from assets import EXAMPLE_VIDEO
from grounding.spans import iou
from scrubless import Finder, InputError
from tests.videos import photo, write_video

OTHERS = ["coffee", "rocket", "brick", "coins", "camera", "grass", "astronaut"]


@pytest.fixture(scope="module")
def finder():
    return Finder("gmu", check=False)


def matches(finder, path, query):
    with finder.open(path) as video:
        return np.reshape(sorted((one.start, one.end) for one in video.find(query).matches), (-1, 2))


def test_a_shot_of_half_a_second_is_found_to_the_frame(finder, tmp_path):
    others = [(name, 9) for name in OTHERS]
    path = write_video(
        tmp_path / "a.mp4", [*others[:4], ("grass", 1.3), ("chelsea", 0.5), *others[4:]], fps=10
    )
    assert matches(finder, path, "a cat") == pytest.approx(np.array([(37.3, 37.8)]), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_three_occurrences_of_any_length_are_three_matches(finder, tmp_path, seed):
    rng = np.random.default_rng(seed)
    scenes = [(name, rng.integers(2, 15)) for name in rng.permutation(OTHERS)]
    for place, seconds in zip((5, 3, 1), rng.permutation([1, 4, 12]), strict=True):
        scenes.insert(place, ("chelsea", seconds))
    times = np.cumsum([0, *(seconds for _, seconds in scenes)])
    path = write_video(tmp_path / "a.mp4", scenes)
    truth = np.array([times[place : place + 2] for place in (1, 4, 7)])
    assert matches(finder, path, "a cat") == pytest.approx(truth, abs=0.01)
    assert not len(matches(finder, path, "a dog on a skateboard"))


def test_an_event_in_a_fixed_view_is_found_each_time(finder, tmp_path):
    def crossing(frames):
        """A cat goes from left to right in front of the wall."""
        for left in np.linspace(0, 156, frames).astype(int):
            view = photo("brick").copy()
            view[100:180, left : left + 100] = photo("chelsea", (100, 80))
            yield view, 0.2

    scenes = [("brick", 20), *crossing(5), ("brick", 29), *crossing(20), ("brick", 16)]
    found = matches(finder, write_video(tmp_path / "a.mp4", scenes), "a cat")
    assert len(found) == 2
    assert iou(found, [(20, 21), (50, 54)]).min() > 0.7


def test_a_moment_that_runs_through_many_windows_is_one_match(finder, tmp_path, monkeypatch):
    monkeypatch.setattr("grounding.search.seen.windows.WINDOW_PICTURES", 8)
    cat = photo("chelsea", (320, 240))
    pan = [(cat[20:212, 3 * step : 3 * step + 256].copy(), 0.6) for step in range(20)]
    path = write_video(tmp_path / "a.mp4", [("coffee", 5), ("rocket", 5), *pan, ("coins", 5)])
    assert matches(finder, path, "a cat") == pytest.approx(np.array([(10, 22)]), abs=0.01)


@pytest.mark.parametrize(
    "query",
    [
        "a cat",
        "cat",
        "a cat after its bath",
        "I was thinking about this for a long time and I would like to know " * 6 + "where there is a cat",
    ],
)
def test_the_cat_takes_in_no_neighbour_however_it_is_asked_for(finder, tmp_path, query):
    path = write_video(tmp_path / "a.mp4", [(name, 4) for name in ("coffee", "chelsea", "camera", "rocket")])
    assert matches(finder, path, query) == pytest.approx(np.array([(4, 8)]), abs=0.01)


@pytest.mark.parametrize("query", ["a dog", "a birthday cake", "a train at a station", "the wifi password"])
def test_what_the_example_does_not_show_is_not_found(finder, query):
    assert not len(matches(finder, EXAMPLE_VIDEO, query))


@pytest.mark.parametrize("query", ["???", "...", "\u200b", " \u200d\ufeff ", "\udcff"])
def test_a_query_without_words_is_refused(finder, query):
    with pytest.raises(InputError, match="no words"):
        matches(finder, EXAMPLE_VIDEO, query)
