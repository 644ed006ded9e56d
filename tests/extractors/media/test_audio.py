import numpy as np
import pytest

from extractors.media.audio import SoundWindow, sound_blocks
from extractors.media.probe import probe
from tests.clock_videos import BEEP_SECONDS, write_clock_video, write_sound


@pytest.mark.parametrize(
    "options", [{}, {"start": 30.0}, {"sound_from": 1.2}, {"sound_gap": (0.5, 1.5)}], ids=str
)
def test_sound_is_on_the_pictures_clock(tmp_path, options):
    media = probe(write_clock_video(tmp_path / "video.mkv", audio="aac", **options))
    samples = SoundWindow(media, 16_000).read(0, 100_000)
    assert np.argmax(abs(samples) > 0.2) / 16_000 == pytest.approx(BEEP_SECONDS, abs=0.04)
    assert len(samples) / 16_000 == pytest.approx(4, abs=0.1)


def test_a_silent_video_has_no_samples(tmp_path):
    assert not list(sound_blocks(probe(write_clock_video(tmp_path / "video.mp4")), 16_000))


@pytest.mark.parametrize("seed", range(3))
def test_the_window_shows_what_a_slice_would(tmp_path, seed):
    random = np.random.default_rng(seed)
    samples = random.uniform(-1, 1, 100_000).astype(np.float32)
    window = SoundWindow(probe(write_sound(tmp_path / "noise.wav", samples)), 16_000)
    for start in np.sort(random.integers(0, 120_000, 20)):
        count = random.integers(1, 9000)
        np.testing.assert_array_equal(window.read(start, count), samples[start : start + count])
