import numpy as np

from extractors.pictures import likeness
from extractors.pictures.likeness import NOISY_PIXELS, REMEMBERED, Recent, changed_pixels


def view(place):
    """A fixed view with a small thing in one of 576 places."""
    thumbnail, (row, column) = np.full((36, 64, 3), 100, np.uint8), divmod(place, 32)
    thumbnail[2 * row : 2 * row + 2, 2 * column : 2 * column + 2, 0] = 200
    return thumbnail


def test_only_the_latest_distinct_pictures_are_remembered():
    recent, count = Recent(), REMEMBERED + 10
    assert [recent.original(place, view(place)) for place in range(count)] == list(range(count))
    assert [recent.original(999, view(place)) for place in (count - 1, 10, 9)] == [count - 1, 10, 999]


def test_noise_is_no_change_but_dimming_is():
    recent, noisy = Recent(), view(0)
    noisy[20, :NOISY_PIXELS] = 255
    assert [recent.original(n, one) for n, one in enumerate([view(0), noisy, view(0) - 3])] == [0, 0, 2]


def test_a_fixed_view_is_not_compared_in_full_with_all_that_came_before(monkeypatch):
    sizes = []
    monkeypatch.setattr(likeness, "changed_pixels", lambda a, b: sizes.append(a.size) or changed_pixels(a, b))
    recent = Recent()
    for place in range(400):
        recent.original(place, view(place))
    assert sum(sizes) < 400 * 10 * view(0).size
