"""The index's work: what it costs, stopping and resuming it, and that nothing changes what it gives."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from extractors.errors import InputError, ModelError
from extractors.media.probe import probe
from extractors.pictures import chunk
from extractors.pictures import index as indexing
from extractors.pictures.index import PictureIndex
from extractors.runtime.scheduler import SCHEDULER
from tests.extractors.pictures.stand_ins import Counter, look, shots, write
from tests.processes import until


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    return write(tmp_path_factory.mktemp("minute") / "a.mp4", shots(123, 102, 179, 196))


@pytest.fixture(scope="module")
def undisturbed(minute, tmp_path_factory):
    """All that the minute's index gives, and the passes that it costs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRUBLESS_CACHE", str(tmp_path_factory.mktemp("undisturbed")))
        return everything(PictureIndex(minute, encoder := Counter())), encoder.passes


@pytest.fixture
def no_cache(cache):
    cache.write_text("A file is in the folder's way.")


@pytest.fixture
def decoded(monkeypatch):
    """The stretches that have been given to a decoder."""
    stretches, stream = [], chunk.stream_isolated
    monkeypatch.setattr(chunk, "stream_isolated", lambda *call: stretches.append(call[2]) or stream(*call))
    return stretches


def everything(index):
    pictures = index.look()
    return [*astuple(pictures), index.look_closely(np.arange(len(pictures.times)))]


def same(one, other):
    return all(map(np.array_equal, one, other))


def finish(index):
    index.start()
    index.wait()
    return everything(index)


def test_a_long_video_is_embedded_in_mosaics_and_chosen_pictures_whole(minute):
    index = PictureIndex(minute, encoder := Counter())
    rough, passes = index.look(), encoder.passes
    assert not rough.is_whole and len(rough.times) == pytest.approx(120, abs=6)
    assert passes < 0.3 * len(rough.times)
    close = index.look_closely(np.array([70, 3, 70]))
    assert encoder.passes == passes + 2
    assert index.look_closely(np.zeros(0, int)).shape == (0, encoder.width)

    whole = look(minute, whole=True)
    assert whole.is_whole and np.array_equal(close, whole.embeddings[[70, 3, 70]])
    assert 0 < np.abs(rough.embeddings - whole.embeddings).max() < 0.05


def test_a_short_video_or_an_encoder_without_regions_has_no_mosaics(minute, tmp_path):
    short = write(tmp_path / "short.mp4", shots(50))
    for media, encoder in [(short, Counter()), (minute, Counter(regions=False))]:
        is_whole, times = (one := finish(PictureIndex(media, encoder)))[4], one[1]
        assert is_whole and encoder.passes == len(times)


def test_searches_beside_the_background_work_agree_and_repeat_nothing(minute, undisturbed, decoded):
    (expected, passes), index = undisturbed, PictureIndex(minute, encoder := Counter())

    def search(rows):
        return np.array_equal(index.look().embeddings, expected[3]), index.look_closely(rows)

    index.start()
    asked = np.random.default_rng(0).integers(0, len(expected[1]), (6, 9))
    with ThreadPoolExecutor(3) as visitors:
        for rows, (agrees, close) in zip(asked, visitors.map(search, asked), strict=True):
            assert agrees and np.array_equal(close, expected[-1][rows])
    assert same(finish(index), expected)
    assert encoder.passes == passes and len(decoded) == len(set(decoded))


def test_a_second_opening_reads_no_scan_and_embeds_nothing_even_under_another_name(
    minute, tmp_path, cache, decoded
):
    expected = finish(PictureIndex(minute, Counter()))
    for scan in cache.rglob("scan-*"):
        scan.unlink()
    decoded.clear()
    renamed = PictureIndex(probe(shutil.copy(minute.path, tmp_path / "b.mp4")), encoder := Counter())
    assert same(finish(renamed), expected)
    assert (encoder.passes, decoded) == (0, [])


@pytest.mark.parametrize("seed", range(3))
def test_damaged_entries_of_the_cache_change_nothing(minute, undisturbed, cache, seed):
    finish(PictureIndex(minute, Counter()))
    entries = sorted(cache.rglob("*.npz"))
    for entry in np.random.default_rng(seed).choice(entries, len(entries) // 2, replace=False):
        entry.write_bytes(entry.read_bytes()[:200])
    assert same(everything(PictureIndex(minute, Counter())), undisturbed[0])


def test_without_a_cache_a_look_decodes_once_and_nothing_changes(minute, undisturbed, no_cache, decoded):
    (index := PictureIndex(minute, Counter())).look()
    assert len(decoded) == len(set(decoded))
    assert same(everything(index), undisturbed[0])


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_long_stretch_without_keyframes_is_kept_in_pages(tmp_path, cache, monkeypatch, has_cache):
    media = write(tmp_path / "a.mp4", shots(200, 250), keyframe_seconds=100)
    expected, sizes, page_of = everything(PictureIndex(media, Counter())), [], chunk._page
    shutil.rmtree(cache)
    if not has_cache:
        cache.touch()
    monkeypatch.setattr(chunk, "PAGE_PICTURES", 25)
    monkeypatch.setattr(chunk, "_page", lambda taken: sizes.append(len(taken)) or page_of(taken))
    assert same(everything(PictureIndex(media, Counter())), expected)
    assert max(sizes) == 25 and sum(sizes) == len(expected[1]) * (1 if has_cache else 4)


def test_background_work_can_be_cancelled_and_resumed(minute, undisturbed):
    index = PictureIndex(minute, encoder := Counter(lambda passes: passes >= 4 and index.cancel()))
    index.start()
    index.wait()
    assert index.seen() < 1 and encoder.passes < undisturbed[1] / 2 and not index.busy
    assert not any(one._only_page for one in index._chunks)
    encoder.before = lambda passes: None
    assert same(finish(index), undisturbed[0])
    assert (index.seen(), encoder.passes, index.error) == (1, undisturbed[1], None)
    assert not any(one._only_page for one in index._chunks)


def test_work_resumes_after_a_kill(minute, undisturbed):
    program = (
        "import os, sys; from tests.extractors.pictures.test_index import *\n"
        "finish(PictureIndex(probe(sys.argv[1]), Counter(lambda passes: passes > 90 and os._exit(9))))"
    )
    killed = subprocess.run([sys.executable, "-c", program, minute.path], cwd=Path(__file__).parents[3])
    assert killed.returncode == 9
    assert same(finish(PictureIndex(minute, encoder := Counter())), undisturbed[0])
    assert 0 < encoder.passes < undisturbed[1] - 25


def test_a_close_look_goes_ahead_of_background_work(minute):
    index, begun, asked = PictureIndex(minute, encoder := Counter()), threading.Event(), threading.Event()
    pictures, passes = index.look(), encoder.passes

    def wait_for_the_search(_):
        begun.set()
        until(lambda: asked.is_set() or SCHEDULER.has_urgent_work())
        asked.set()
        batches.append(threading.get_ident())

    batches, encoder.before = [], wait_for_the_search
    index.start()
    assert begun.wait(60)
    index.look_closely(np.array([15]))  # It is in the chunk that the background is at.
    assert batches.count(batches[0]) <= 3
    index.wait()
    assert encoder.passes == passes + len(pictures.times)


def test_a_search_lets_the_scans_that_it_needs_go_on(minute, monkeypatch):
    decode, begun, asked, killed = chunk.stream_isolated, threading.Event(), threading.Event(), []

    def decode_once_asked(*arguments):
        begun.set()
        until(lambda: asked.is_set() or SCHEDULER.has_urgent_work())
        asked.set()
        killed.append(arguments)
        yield from decode(*arguments)
        killed.remove(arguments)

    monkeypatch.setattr(chunk, "UNINTERRUPTED_SECONDS", 0)
    monkeypatch.setattr(chunk, "stream_isolated", decode_once_asked)
    index = PictureIndex(minute, Counter())
    index.start()
    assert begun.wait(60)
    index.look()
    index.wait()
    assert not killed


def test_a_search_that_waits_for_the_backgrounds_scan_can_be_cancelled(tmp_path, monkeypatch):
    begun, cancelled = threading.Event(), threading.Event()

    def endless(*arguments):
        begun.set()
        until(SCHEDULER.has_urgent_work)
        threading.Timer(0.5, lambda: (cancelled.set(), index.cancel())).start()
        while not threading.Event().wait(0.02):
            yield None

    monkeypatch.setattr(chunk, "stream_isolated", endless)
    index = PictureIndex(write(tmp_path / "a.mp4", shots(20)), Counter())
    index.start()
    assert begun.wait(60)
    with ThreadPoolExecutor(1) as visitor:
        try:
            assert isinstance(visitor.submit(index.look, cancelled).exception(60), CancelledError)
            until(lambda: not index.busy, 60)
        finally:
            index.close()


def test_a_cancelled_or_closed_search_stops(minute):
    index, cancelled = PictureIndex(minute, Counter()), threading.Event()
    cancelled.set()
    with pytest.raises(CancelledError):
        index.look(cancelled)
    index.close()
    with pytest.raises(CancelledError):
        index.look()
    index.start()
    assert not index.busy


@pytest.mark.parametrize("whole", [False, True])
def test_early_pictures_are_the_start_in_full_and_an_outline_of_the_rest(minute, monkeypatch, whole):
    if whole:  # An earlier search has left the last pictures of some chunks in the cache.
        (earlier := PictureIndex(minute, Counter())).look()
        earlier.look_closely(np.flatnonzero(np.isin(earlier.look().borders[1:].round(3), [9, 18, 27])))
    else:
        monkeypatch.setattr(indexing, "OUTLINED_FROM_CHUNKS", 2)
    early = []
    index = PictureIndex(minute, Counter(lambda _: early.append(index.so_far())), whole=whole)
    final = index.look()
    assert early[0] is None and early[-1]
    for pictures in filter(None, early):
        assert (pictures.borders[0], pictures.duration) == (0, 60) and (np.diff(pictures.borders) > 0).all()
        assert whole or np.diff(pictures.borders).max() < 9.01
    assert np.array_equal(early[-1].embeddings[:15], final.embeddings[:15])
    assert np.array_equal(index.so_far().embeddings, final.embeddings)


def test_a_failure_reaches_the_search_and_the_status(minute):
    def fail(passes):
        raise ModelError("no model")

    index = PictureIndex(minute, Counter(fail))
    with pytest.raises(ModelError):
        finish(index)
    assert str(index.error) == "no model"


def test_a_file_that_is_removed_is_an_error_and_not_black_pictures(minute, tmp_path, no_cache):
    index = PictureIndex(probe(shutil.copy(minute.path, tmp_path / "b.mp4")), Counter())
    index.look()
    (tmp_path / "b.mp4").unlink()
    with pytest.raises(InputError, match=r"b\.mp4"):
        index.look_closely(np.array([50]))


def test_a_file_that_is_replaced_during_a_scan_spoils_nothing(tmp_path, cache, monkeypatch):
    media, decode = write(tmp_path / "a.mp4", shots(50)), chunk.stream_isolated

    def replaced_meanwhile(*arguments):
        yield from decode(*arguments)
        write(media.path, shots(20, 30))

    monkeypatch.setattr(chunk, "stream_isolated", replaced_meanwhile)
    with pytest.raises(InputError, match=r"a\.mp4 has been changed"):
        look(media)
    assert not list(cache.rglob("scan-*"))
