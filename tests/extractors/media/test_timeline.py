import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.media.timeline import Timeline, choose_frames, choose_glance, seems_edited


def timeline_of(seconds, keyframe_every, cuts=(), fps=30):
    numbers = np.arange(round(seconds * fps))
    is_key = numbers % keyframe_every == 0
    sizes = np.where(is_key | np.isin(numbers, np.multiply(cuts, fps).round()), 50_000, 2_000)
    return Timeline(numbers, numbers / fps, sizes, is_key)


def glance_of(timeline, seconds):
    frames = choose_frames(timeline, seconds, prefer_keyframes=True)
    return frames[choose_glance(timeline, frames, prefer_keyframes=True)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(0.05, 90), st.integers(1, 400), st.booleans())
def test_each_step_has_a_frame_of_its_own_second_and_the_glance_leaves_no_long_gap(seconds, every, prefer):
    timeline = timeline_of(seconds, every)
    frames = choose_frames(timeline, seconds, prefer_keyframes=prefer)
    assert (np.floor(timeline.times[frames] + 1e-6) == np.arange(len(frames))).all()
    glance = choose_glance(timeline, frames, prefer_keyframes=prefer)
    assert np.diff([0, *timeline.times[frames[glance]], seconds]).max() <= 4.1


def test_frequent_keyframes_are_all_that_a_glance_decodes():
    timeline = timeline_of(61, keyframe_every=60)
    assert timeline.times[glance_of(timeline, 61)].tolist() == list(range(0, 61, 4))


def test_a_glance_stops_two_thirds_of_the_way_to_a_distant_keyframe():
    timeline = timeline_of(60, keyframe_every=300)
    assert (timeline.times[glance_of(timeline, 60)][:-1] % 10).max() == 6.5


def test_a_shot_that_fits_between_two_glances_gets_its_own():
    timeline = timeline_of(60, keyframe_every=60, cuts=(20.6, 23.6))
    times = timeline.times[glance_of(timeline, 60)]
    assert ((times > 20.6) & (times < 23.6)).sum() == 1


def test_cuts_are_told_from_the_packets_alone():
    steady = timeline_of(60, keyframe_every=300)
    assert not seems_edited(steady)
    assert seems_edited(timeline_of(60, keyframe_every=300, cuts=[23.6]))
    steady.is_key[708] = True
    assert seems_edited(Timeline(steady.stamps, steady.times, steady.sizes, steady.is_key))
