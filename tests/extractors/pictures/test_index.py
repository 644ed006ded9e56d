import shutil
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pytest

from extractors.errors import InputError, ModelError
from extractors.media import timeline
from extractors.media.probe import probe
from extractors.pictures import chunks as picture_chunks
from extractors.pictures import close_ups, likeness
from extractors.pictures import store as picture_store
from extractors.pictures.index import PictureIndex
from extractors.pictures.likeness import SAME_SHOT_LEVELS
from extractors.runtime.scheduler import SCHEDULER
from tests.clock_videos import FORMS, X265, read_clock, write_clock_video, write_form
from tests.processes import until


class ClockReader:
    """Stands in for the model: its first value is the time that the picture shows, the rest are pixels."""

    device, settings = "cpu", {"weights": "clock"}
    side, width, across = 224, 768, 14

    def __init__(self, before=lambda count: None):
        self.count, self.before, self.regions = 0, before, self

    def embed_images(self, pictures):
        return self.pool(self.tokens(pictures))

    def tokens(self, pictures):
        self.before(self.count)
        self.count += len(pictures)
        return pictures

    def pool_regions(self, picture, regions):
        """Each region's mean colour."""
        return (
            regions
            @ picture.reshape(14, 16, 14, 16, 3).mean((1, 3)).reshape(196, 3)
            / regions.sum(1)[:, None]
        )

    def pool(self, pictures):
        return np.array([[read_clock(picture), *picture[::7, ::9, 0].flat[:767]] for picture in pictures])


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRUBLESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(close_ups, "ONE_SCENE_SPREAD", -np.inf)  # The stand-in's vectors are not unit.
    monkeypatch.setattr(likeness, "SAME_SHOT_LEVELS", -1)  # So that most tests can count embeddings.


@pytest.fixture(params=["small video", "large video"])
def either_size(request, monkeypatch):
    if request.param == "large video":
        monkeypatch.setattr(timeline, "HEAVY_PIXELS_PER_SECOND", 0)


def write_pictures(path, pictures, codec="libx264", keyframe_every=45, options=None):
    """At 10 fps, with keyframes that ignore the cuts."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 10, options=options or {"sc_threshold": "0"})
        stream.width, stream.height, stream.codec_context.gop_size = 96, 64, keyframe_every
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode(None))
    return path


def scenes(*frame_counts, drift=1):
    """Blocky textures that slide by `drift` pixels a frame, with a cut between each two."""
    random = np.random.default_rng(0)
    for count in frame_counts:
        texture = random.integers(0, 256, (4, 6, 3), np.uint8).repeat(16, 0).repeat(16, 1)
        yield from (np.roll(texture, drift * number, axis=1) for number in range(count))


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    return probe(write_pictures(tmp_path_factory.mktemp("minute") / "a.mp4", scenes(123, 102, 179, 196)))


def finish(index):
    index.start()
    index.wait()
    return index.look(range(index.steps))


@pytest.mark.parametrize("name", FORMS)
def test_the_model_sees_the_frame_of_each_steps_time(tmp_path, either_size, name):
    path, hidden = write_form(tmp_path, name)
    index = PictureIndex(probe(path), ClockReader())
    pictures = index.look(range(index.steps))
    assert pictures.embeddings[:, 0] - hidden == pytest.approx(pictures.times, abs=0.05)
    if "numbers" not in FORMS[name][1]:
        assert (np.floor(pictures.times + 1e-3) == pictures.steps).all()


@pytest.mark.parametrize(("codec", "options"), [("libx264", None), ("libx265", X265)])
def test_values_never_depend_on_what_was_asked_before(tmp_path, either_size, codec, options):
    pictures = [*scenes(90, 61), *scenes(100, drift=0), *scenes(49)]
    media = probe(write_pictures(tmp_path / "a.mp4", pictures, codec, options=options))
    spans = np.random.default_rng(0).uniform(0, 28, 12)
    in_order = PictureIndex(media, ClockReader())
    expected, changes = finish(in_order), [in_order.sharpest_change(start, start + 1.5) for start in spans]

    shutil.rmtree(tmp_path / "cache")
    index = PictureIndex(media, ClockReader())
    with ThreadPoolExecutor(3) as visitors:
        looks = visitors.map(index.look, np.random.default_rng(1).permutation(30).reshape(10, 3))
        assert [index.sharpest_change(start, start + 1.5) for start in spans] == changes
    for found in looks:
        assert np.array_equal(found.embeddings, expected.embeddings[found.steps])


def test_a_cut_is_found_to_the_frame(minute):
    index = PictureIndex(minute, ClockReader())
    _, calm = index.sharpest_change(30, 32)
    for cut in (12.3, 22.5, 40.4):  # The second is also a keyframe.
        time, strength = index.sharpest_change(cut - 0.9, cut + 0.7)
        assert time == pytest.approx(cut)
        assert strength > 5 * calm


def test_still_pictures_share_an_embedding_but_a_small_change_does_not(tmp_path):
    pictures = list(scenes(80, drift=0))
    for picture in pictures[50:60]:
        picture[30:33, 40:43] ^= 128  # A seventh of one per cent of the picture.
    media, model = probe(write_pictures(tmp_path / "a.mp4", pictures, keyframe_every=100)), ClockReader()
    embeddings = finish(PictureIndex(media, model)).embeddings
    assert model.count <= 4
    assert (embeddings[2:5] == embeddings[1]).all()
    assert (embeddings[5] != embeddings[4]).any()

    finish(PictureIndex(media, exact := ClockReader(), exact=True))
    assert exact.count == 8


def test_a_close_up_shows_the_part_that_moves_whenever_it_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(close_ups, "ONE_SCENE_SPREAD", np.inf)
    pictures = np.zeros((200, 64, 96, 3), np.uint8)
    pictures[:, :, :48, 2] = 255  # Blue on the left, and a red light that blinks at the lower right.
    pictures[:, 44:60, 72:90, 0] = np.tile([120, 240], 10).repeat(10)[:, None, None]
    media, model = probe(write_pictures(tmp_path / "a.mp4", pictures)), ClockReader()
    index = PictureIndex(media, model)
    regions = index.look_closer()
    assert model.count <= 20  # The regions cost no picture of their own.
    red, _, blue = np.einsum("nr,nrc->cn", regions.shares, regions.embeddings)
    assert (red / np.tile([120, 240], 10) > 0.3).all()  # It fills 5% of the whole picture.
    assert (blue < 20).all()

    shutil.rmtree(tmp_path / "cache")
    PictureIndex(media, model).look(range(20))  # Its patches are gone with it.
    finish(PictureIndex(media, model))
    count = model.count
    assert np.array_equal(PictureIndex(media, model).look_closer().embeddings, regions.embeddings)
    assert model.count == count


def test_in_a_short_video_a_picture_borrows_only_from_its_own_shot(tmp_path, monkeypatch):
    monkeypatch.setattr(likeness, "SAME_SHOT_LEVELS", SAME_SHOT_LEVELS)
    pictures = [*scenes(110, 20, 100, 270, drift=0)]  # The second shot falls between two glances.
    for number, picture in enumerate(pictures):
        picture[:8, :8] = 37 * number % 256  # So that no two pictures are the same.
    media, model = probe(write_pictures(tmp_path / "a.mp4", pictures)), ClockReader()
    expected = finish(PictureIndex(media, model)).embeddings
    assert model.count == 17 + 2
    own = finish(PictureIndex(media, ClockReader(), exact=True)).embeddings
    assert np.abs(expected - own)[:, 1:].mean(axis=1).max() < 10

    shutil.rmtree(tmp_path / "cache")
    index = PictureIndex(media, model)
    index._chunks.compute(index.glance[:1], lambda: None)  # As when a search has just begun.
    assert len(index.look(np.flatnonzero(index.known())).steps) == index.known().sum() == 1
    for step in np.random.default_rng(0).permutation(50)[:12]:
        assert np.array_equal(index.look([step]).embeddings[0], expected[step])


def test_nothing_is_embedded_twice_even_under_another_name(minute, tmp_path):
    index = PictureIndex(minute, model := ClockReader())
    index.look(index.glance)
    assert np.flatnonzero(index.known()).tolist() == index.glance.tolist()
    expected = finish(index)
    assert model.count == 60

    renamed = PictureIndex(probe(shutil.copy(minute.path, tmp_path / "b.mp4")), model)
    assert renamed.known().all()
    assert np.array_equal(finish(renamed).embeddings, expected.embeddings)
    assert model.count == 60


def test_background_work_can_be_cancelled_and_resumed(minute):
    model = ClockReader(before=lambda count: count >= 8 and index.cancel())
    index = PictureIndex(minute, model)
    index.start()
    index.wait()
    assert 0 < index.seen() < 0.5
    assert not index.known()[np.setdiff1d(range(60), index.glance)].any()
    model.before = lambda count: None
    index.start()
    index.wait()
    assert (index.seen(), model.count, index.error) == (1, 60, None)


def test_a_search_goes_ahead_of_background_work(minute):
    begun, asked = threading.Event(), threading.Event()
    index = PictureIndex(minute, ClockReader(before=lambda count: (begun.set(), asked.wait())))
    index.start()
    begun.wait()
    threading.Timer(0.2, asked.set).start()
    index.look([56, 57])
    assert index.seen() < 0.5
    index.wait()
    assert index.seen() == 1


def test_a_search_lets_the_glance_that_it_needs_go_on(minute, monkeypatch):
    decode, begun, asked, killed = picture_chunks.stream_isolated, threading.Event(), threading.Event(), []

    def decode_once_asked(*arguments):
        if asked.is_set():
            return (yield from decode(*arguments))
        begun.set()
        until(lambda: asked.is_set() or SCHEDULER.has_urgent_work())
        asked.set()
        killed.append(arguments)
        yield from decode(*arguments)
        killed.remove(arguments)

    monkeypatch.setattr(picture_chunks, "UNINTERRUPTED_SECONDS", 0)
    monkeypatch.setattr(picture_chunks, "stream_isolated", decode_once_asked)
    index = PictureIndex(minute, ClockReader())
    index.start()
    assert begun.wait(60)
    index.look(index.glance)
    index.wait()
    assert not killed


def test_work_resumes_after_a_kill(minute):
    program = (
        "import os, sys; from tests.extractors.pictures.test_index import *\n"
        "finish(PictureIndex(probe(sys.argv[1]), ClockReader(lambda count: count > 45 and os._exit(9))))"
    )
    killed = subprocess.run([sys.executable, "-c", program, minute.path], cwd=Path(__file__).parents[3])
    assert killed.returncode == 9
    index = PictureIndex(minute, model := ClockReader())
    kept = index.known().sum()
    assert 15 <= kept < 60
    finish(index)
    assert model.count == 60 - kept


def test_a_cancelled_or_closed_search_stops(minute):
    index, cancelled = PictureIndex(minute, ClockReader()), threading.Event()
    cancelled.set()
    with pytest.raises(CancelledError):
        index.look([5], cancelled)
    index.close()
    with pytest.raises(CancelledError):
        index.look([5])


def test_a_failure_reaches_the_search_and_the_status(minute):
    def fail(count):
        raise ModelError("no model")

    index = PictureIndex(minute, ClockReader(fail))
    with pytest.raises(ModelError):
        finish(index)
    assert str(index.error) == "no model"


def test_a_long_stretch_without_keyframes_needs_no_room_on_disk(tmp_path, monkeypatch):
    media = probe(write_pictures(tmp_path / "a.mp4", scenes(1100), keyframe_every=2000))
    expected = finish(PictureIndex(media, ClockReader()))
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setattr(picture_store, "SPOOL_PICTURES", 0)
    assert np.array_equal(finish(PictureIndex(media, ClockReader())).embeddings, expected.embeddings)


@pytest.fixture
def no_spool(monkeypatch):
    """So that a later look has to go back to the file."""
    monkeypatch.setattr(picture_store, "SPOOL_PICTURES", 0)


def test_a_file_that_is_removed_is_an_error_and_not_black_pictures(minute, tmp_path, no_spool):
    index = PictureIndex(probe(shutil.copy(minute.path, tmp_path / "b.mp4")), ClockReader())
    index.look([0])
    (tmp_path / "b.mp4").unlink()
    with pytest.raises(InputError, match=r"b\.mp4"):
        index.look([50])


def test_a_file_that_is_replaced_never_spoils_the_features_of_the_old_one(minute, tmp_path, no_spool):
    index = PictureIndex(probe(shutil.copy(minute.path, tmp_path / "b.mp4")), ClockReader())
    index.look([0])
    write_pictures(tmp_path / "b.mp4", scenes(600))
    with pytest.raises(InputError, match=r"b\.mp4 has been changed"):
        index.look([50])
    assert not PictureIndex(minute, ClockReader()).known()[50]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_damaged_file_gives_pictures_or_one_sentence(tmp_path, either_size, name):
    whole = np.frombuffer(write_clock_video(tmp_path / name, seconds=6).read_bytes(), np.uint8)
    random, searched = np.random.default_rng(0), 0
    for _ in range(12):
        damaged = whole.copy()
        damaged[random.integers(0, len(whole), 6)] = random.integers(0, 256, 6)
        (tmp_path / name).write_bytes(damaged.tobytes())
        try:
            index = PictureIndex(probe(tmp_path / name), ClockReader())
            assert np.isfinite(index.look(index.glance[:8]).embeddings).all()
            searched += 1
        except InputError as error:
            assert name in str(error)
    assert searched
