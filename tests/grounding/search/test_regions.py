import pytest

from benchmarks.accuracy.regions import measure, mosaic, quadrant_of_peak
from tests.videos import write_video


@pytest.mark.parametrize("by_picture", [False, True])
def test_the_peak_is_in_the_quadrant_that_holds_the_thing(finder, by_picture):
    shares = measure(finder.encoders.pictures, frames=6, by_picture=by_picture)
    assert shares["peak in the right quadrant"] >= 0.85
    assert shares["hot when present"] >= 0.75
    assert shares["cold when absent"] >= (0.65 if by_picture else 0.75)


def test_the_heat_follows_the_frame_on_the_screen_and_is_cold_without_a_match(finder, tmp_path):
    first, second = ["chelsea", "coins", "brick", "coffee"], ["coins", "coffee", "chelsea", "brick"]
    path = write_video(
        tmp_path / "moving.mp4", [(mosaic(first, 224), 1), (mosaic(second, 224), 1), ("rocket", 1)]
    )
    with finder.open(path) as video:
        early, late, gone = (video.locate("a cat", seconds) for seconds in (0.5, 1.5, 2.5))
    assert [quadrant_of_peak(early), quadrant_of_peak(late)] == [0, 2]
    assert gone.max() < 0.25 < 0.6 < min(early.max(), late.max())
