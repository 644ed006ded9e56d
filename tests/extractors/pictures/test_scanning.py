"""Which pictures are taken."""

import weakref
from dataclasses import replace

import av
import numpy as np
import pytest

from extractors.errors import InputError
from extractors.media.frames import load_timeline
from extractors.media.probe import probe
from extractors.pictures import scanning
from extractors.pictures.scanning import Taken, from_jpeg, in_order, scan, stretches
from tests.clock_videos import FORMS, FPS, read_clock, write_clock_video, write_form
from tests.extractors.pictures.stand_ins import Counter, colour, cuts, look, shot, shots, texture, write


class ClockReader(Counter):
    def embed_images(self, pictures):
        return np.array([[read_clock(picture), 0, 0, 0] for picture in pictures])


def taken(media, side=80):
    """Scans in this process."""
    items = (item for one in stretches(media, load_timeline(media)) for item in scan(media, one, side))
    return [item for item in items if isinstance(item, Taken)]


@pytest.mark.parametrize("name", FORMS)
def test_in_every_form_the_encoder_sees_the_frame_of_each_pictures_time(tmp_path, name):
    options = FORMS[name][1]
    media = probe(write_clock_video(tmp_path / name, seconds=11, **options))
    pictures, hidden = look(media, ClockReader()), max(0, -options.get("start", 0))
    assert pictures.embeddings[:, 0] - hidden == pytest.approx(pictures.times, abs=0.05)
    if "numbers" not in options:
        assert np.diff(pictures.borders).max() < 0.85


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {"x264-params": "b-adapt=0:scenecut=0:open-gop=1"}),
        ("libx265", {"x265-params": "b-adapt=0:scenecut=0:log-level=none:pools=none"}),
    ],
)
def test_with_open_groups_each_frame_is_read_in_its_own_stretch(tmp_path, codec, options):
    media = probe(write_clock_video(tmp_path / "a.mp4", codec, seconds=18, video_options=options))
    found = [
        (sample.seconds, read_clock(sample.frame.to_ndarray(format="rgb24")))
        for stretch in stretches(media, load_timeline(media))
        for sample in scanning._samples(media, stretch, 80)
        if sample.seconds < stretch.end - 0.01
    ]
    assert np.array(found) == pytest.approx(np.arange(180).repeat(2).reshape(-1, 2) / FPS)


def test_cuts_are_found_to_the_frame_on_and_beside_the_borders_of_chunks(tmp_path):
    media = write(tmp_path / "a.mp4", shots(33, 57, 89, 92, 40))
    assert [one.start for one in stretches(media, load_timeline(media))] == pytest.approx([0, 9, 18, 27])
    assert cuts(look(media)) == pytest.approx([3.3, 9, 17.9, 27.1])


def fade(pictures, levels):
    return [(picture * level).astype(np.uint8) for picture, level in zip(pictures, levels, strict=True)]


@pytest.mark.parametrize("size", [(128, 72), (1920, 1080)])
def test_cuts_and_fades_are_found_to_the_frame_between_distant_keyframes(tmp_path, size):
    out = fade(shot(1, 40), np.r_[np.ones(32), np.linspace(1, 0.2, 8)])
    back = fade(shot(2, 35), np.r_[np.linspace(0.2, 1, 8), np.ones(27)])
    pictures = [*shot(0, 23), *out, *[0 * out[0]] * 5, *back, *shot(3, 4), *shot(4, 10)]
    options = {"crf": "26", "x264-params": "deblock=0,0"}
    media = write(tmp_path / "a.mp4", pictures, keyframe_seconds=10, size=size, options=options)
    assert stretches(media, load_timeline(media))[0].deblock == (size[0] < 1000)
    assert cuts(look(media)) == pytest.approx([2.3, 6.3, 6.8, 10.3, 10.7])


@pytest.mark.parametrize("seed", range(5))
def test_every_shot_of_three_tenths_of_a_second_gets_a_picture(tmp_path, seed):
    random = np.random.default_rng(seed)
    fps = [10, 20, 25, 30, 30][seed]
    counts = np.ceil(fps * random.choice([0.3, 0.3, 0.3, 0.4, 0.7, 1.3], 36)).astype(int)
    media = write(tmp_path / "a.mp4", shots(*counts), fps, keyframe_seconds=random.uniform(0.5, 3))
    assert len(stretches(media, load_timeline(media))) > 1
    pictures, starts = look(media), np.cumsum([0, *counts[:-1]]) / fps
    assert cuts(pictures) == pytest.approx(starts[1:])
    owners = np.searchsorted(starts, pictures.times + 1e-6) - 1
    assert set(owners) == set(range(len(counts)))
    assert pictures.embeddings == pytest.approx(np.array([colour(shot(n, 1)[0]) for n in owners]), abs=0.02)


def test_a_flash_makes_no_shot_of_its_own(tmp_path):
    pictures = shot(0, 90)
    pictures[40:42] = [np.full_like(pictures[0], 255)] * 2
    assert np.diff(look(write(tmp_path / "a.mp4", pictures, 30)).borders).min() > 0.24


@pytest.mark.parametrize("start", [41, 85, 90, 133])
def test_a_small_thing_that_is_in_a_fixed_view_for_a_second_gets_a_picture(tmp_path, start):
    noise = np.random.default_rng(start).integers(0, 7, (200, 72, 128, 1), np.uint8)
    pictures = np.array(shot(0, 200, drift=0)) + noise
    pictures[start : start + 10, 30:36, 40:48] = 255  # Half of one per cent of the picture.
    found = look(write(tmp_path / "a.mp4", pictures), encoder := Counter())
    assert encoder.passes == 2
    assert start <= 10 * found.times[1] < start + 10
    assert found.borders[1:3] == pytest.approx([start / 10, start / 10 + 1], abs=0.51)


def test_a_long_still_costs_one_embedding(tmp_path):
    media = write(tmp_path / "a.mp4", shot(0, 1200, drift=0), 10, keyframe_seconds=10)
    assert len(look(media, encoder := Counter()).times) == encoder.passes == 1


def test_a_slide_that_returns_costs_nothing(tmp_path):
    slides = [picture for seed in (0, 1, 2, 0, 1) for picture in shot(seed, 70, drift=0)]
    pictures = look(write(tmp_path / "a.mp4", slides), encoder := Counter())
    assert (cuts(pictures), encoder.passes) == (pytest.approx([7, 14, 21, 28]), 3)
    assert np.array_equal(pictures.embeddings[3:], pictures.embeddings[:2])


def test_in_a_screen_recording_the_frame_that_stays_is_taken(tmp_path):
    """An animation, and later a small edit just after another. Each ends on a frame that is held."""
    start, slide = texture(0) // 2, texture(1) // 2 + np.uint8([120, 0, 0])
    animation = [(start + share * (slide - start.astype(int))).astype(np.uint8) for share in (0.2, 0.4, 0.6)]
    edited, again = slide.copy(), slide.copy()
    edited[:20, :20] = again[:20, :20] = again[40:44, 60:66] = 255
    pictures = [start, *animation, slide, *[edited] * 3, again, again]
    numbers = [0, 100, 101, 102, 103, 300, 302, 304, 306, 599]
    found = look(write(tmp_path / "a.mp4", pictures, numbers=numbers))
    shown = [found.times[found.rows(seconds, seconds + 1)].tolist() for seconds in (5, 20, 45)]
    assert shown == [[0], [pytest.approx(10.3)], [pytest.approx(30.6)]]


def test_one_frame_is_one_picture(tmp_path):
    assert look(probe(write_clock_video(tmp_path / "a.mp4", numbers=[0]))).times.tolist() == [0]


def test_a_picture_that_changes_its_size_is_followed(tmp_path):
    with av.open(str(tmp_path / "a.ts"), "w") as output:
        for part, size in enumerate([(128, 72), (320, 240)]):
            numbers = range(20 * part, 20 * part + 20)
            media = write(tmp_path / f"{part}.ts", shot(part, 20), size=size, numbers=numbers)
            with av.open(str(media.path)) as source:
                stream = output.streams[0] if part else output.add_stream_from_template(source.streams[0])
                for packet in filter(lambda packet: packet.size, source.demux()):
                    packet.stream = stream
                    output.mux(packet)
    pictures = look(probe(tmp_path / "a.ts"))
    assert cuts(pictures) == pytest.approx([2])
    assert pictures.embeddings[-1] == pytest.approx(colour(shot(1, 1)[0]), abs=0.02)


@pytest.mark.parametrize("name", ["plain.mp4", "hdr10.mp4", "rotated.mp4"])
def test_huge_frames_wait_shrunk_and_give_the_same_pictures(tmp_path, monkeypatch, name):
    media = probe(write_form(tmp_path, name)[0])
    usual = taken(media, 32)
    monkeypatch.setattr(scanning, "HUGE_PIXELS_PER_SECOND", 0)
    (stretch,) = stretches(media, load_timeline(media))
    assert {sample.frame.width for sample in scanning._samples(media, stretch, 32)} == {96}
    for one, other in zip(usual, taken(media, 32), strict=True):
        assert one.time == other.time
        assert np.abs(from_jpeg(one.jpeg).astype(int) - from_jpeg(other.jpeg)).mean() < 4


def test_about_a_second_of_frames_is_held_at_once(tmp_path, monkeypatch):
    media, samples, alive, most = write(tmp_path / "a.mp4", shots(150), 30), scanning._samples, [], 0

    def watched(*arguments):
        nonlocal most
        for sample in samples(*arguments):
            alive.append(weakref.ref(sample))
            most = max(most, sum(one() is not None for one in alive))
            yield sample

    monkeypatch.setattr(scanning, "_samples", watched)
    taken(media)
    assert 15 < most < 40


@pytest.mark.parametrize("stray", [-5, 0.2, 0.75, 9999])
def test_a_damaged_time_costs_its_own_frame_alone(stray):
    times = [0, 0.1, 0.2, 0.3, stray, 0.5, 0.6]
    kept = [frame for *_, frame in in_order(zip(times, "abcdefg", strict=True), 1)]
    assert "".join(kept) == "abcdfg"


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_off_video_is_indexed_as_far_as_it_goes(tmp_path, name, options):
    path = write_clock_video(tmp_path / name, seconds=20, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    pictures = look(media := probe(path), ClockReader())
    assert media.cut_off and pictures.embeddings[-1, 0] > media.duration - 1


def test_a_video_of_which_no_frame_can_be_shown_is_refused(tmp_path):
    media = probe(write_clock_video(tmp_path / "a.mp4"))
    with pytest.raises(InputError, match=r"a\.mp4 is damaged"):
        look(replace(media, origin=100))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_damaged_file_gives_pictures_or_one_sentence(tmp_path, name):
    whole = np.frombuffer(write_clock_video(tmp_path / name, seconds=10).read_bytes(), np.uint8)
    random, searched = np.random.default_rng(0), 0
    for _ in range(12):
        damaged = whole.copy()
        damaged[random.integers(0, len(whole), 12)] = random.integers(0, 256, 12)
        (tmp_path / name).write_bytes(damaged.tobytes())
        try:
            assert np.isfinite(look(probe(tmp_path / name)).embeddings).all()
            searched += 1
        except InputError as error:
            assert name in str(error)
    assert searched
