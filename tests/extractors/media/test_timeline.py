import numpy as np

from extractors.media.timeline import Timeline

NUMBERS = np.arange(30)
TIMELINE = Timeline(NUMBERS, (NUMBERS - 3) / 10, NUMBERS % 10 == 0)
"""An edit list hides its first three frames."""


def test_a_frame_is_shown_from_its_own_time_until_the_next():
    assert TIMELINE.shown_at(np.array([0, 0.09, 0.1, 0.3, 99])).tolist() == [3, 3, 4, 6, 29]


def test_hidden_frames_are_never_shown_but_may_have_to_be_decoded():
    assert TIMELINE.shown_at(-1.0) == 3
    assert TIMELINE.keyframe_before(np.array([3, 9, 10, 29])).tolist() == [0, 0, 10, 20]
