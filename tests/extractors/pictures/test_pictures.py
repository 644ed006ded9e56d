import numpy as np
import pytest

from extractors.pictures.pictures import Pictures

PICTURES = Pictures(np.array([0.0, 1, 4, 6]), np.array([0.5, 2, 5]), np.array([True, False, True]), np.eye(3))


@pytest.mark.parametrize(
    ("span", "rows"),
    [((0, 6), (0, 3)), ((1, 4), (1, 2)), ((0.9, 4.1), (0, 3)), ((4, 4), (2, 3)), ((7, 9), (2, 3))],
)
def test_a_span_has_the_pictures_that_stand_for_some_of_it(span, rows):
    assert PICTURES.rows(*span) == slice(*rows)


def test_values_are_averaged_by_the_time_that_they_stand_for():
    means = PICTURES.average(np.array([[10.0], [2], [5]]), np.array([0, 2, 3, 6]))
    assert means[:, 0] == pytest.approx([6, 2, 4])


def test_a_part_keeps_the_clock():
    part = PICTURES.part(slice(1, 3))
    assert (part.borders.tolist(), part.times.tolist()) == ([1, 4, 6], [2, 5])
