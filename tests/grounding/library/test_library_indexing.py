import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from app.cli import main
from extractors.text.cue import Cue
from grounding.library import home, indexing, survey
from grounding.library.store import Store
from scrubless import Finder, InputError, Library
from tests.clock_videos import write_clock_video
from tests.library_contents import contents
from tests.processes import until
from tests.videos import write_video


@pytest.fixture
def read(monkeypatch):
    """The names of the videos that have been opened for indexing since."""
    names, record = [], indexing.record

    def noting(finder, path, *rest):
        names.append(path.name)
        return record(finder, path, *rest)

    monkeypatch.setattr(indexing, "record", noting)
    return names


def names(library):
    return sorted(entry.path.name for entry in Store(library.path).entries())


def test_an_unchanged_folder_is_not_read_or_written_again(library, folder, read, monkeypatch):
    monkeypatch.setattr(survey, "CLOCK_TICK_SECONDS", 0)
    library.index(folder)  # The files were too young the first time for their clocks to be trusted.
    monkeypatch.setattr(indexing, "content_of", None)
    files = sorted(library.path.rglob("*"))
    assert library.index(folder).summary() == "3 unchanged"
    assert not read and sorted(library.path.rglob("*")) == files


def test_moved_copied_and_touched_files_are_not_read_again(library, folder, read):
    odd = folder / os.fsdecode(b"it's \"\xe7\x8c\xab\" \xff' OR 1=1 --.MP4")
    (folder / "cat.mp4").rename(odd)
    shutil.copy(odd, folder / "2024" / "copy.mp4")
    os.utime(folder / "talk.mp4", (1, 1))
    assert library.index(folder).summary() == "2 moved or copied, 2 unchanged"
    assert not read and names(library) == sorted([odd.name, "copy.mp4", "space.mp4", "talk.mp4"])
    cats = [one.video.name for one in library.search("a cat").moments if one.start < 15 < one.end]
    assert cats[0] == "copy.mp4" and odd.name not in cats
    (folder / "2024" / "copy.mp4").unlink()
    assert library.search("a cat").moments[0].video == odd


def test_changes_leave_what_a_fresh_library_would_hold(library, folder, finder, read, tmp_path):
    write_video(folder / "cat.mp4", [("coins", 4), ("chelsea", 4)])
    (folder / "2024" / "space.mp4").unlink()
    (folder / "talk.srt").write_text("1\n00:00:02,000 --> 00:00:05,000\nThe key is under the mat.\n")
    assert library.index(folder).summary() == "2 indexed, 1 removed"
    assert library.cues(folder / "talk.mp4") == [Cue(2, 5, "The key is under the mat.")]
    fresh = Library(tmp_path / "fresh", finder)
    fresh.index(folder)
    assert contents(library.path) == contents(fresh.path)


def test_bad_files_are_listed_and_the_rest_go_on(folder, tmp_path, capsys):
    (folder / "a broken.mp4").write_bytes(b"not a video")
    (folder / "dangling.mkv").symlink_to("nowhere")
    (folder / "loop.mov").symlink_to("loop.mov")
    (folder / "2024" / "up").symlink_to("../..")
    os.mkfifo(folder / "pipe.mp4")
    shutil.copy(folder / "cat.mp4", folder / os.fsdecode(b"\xff.mp4"))
    write_video(tmp_path / "outside.mp4", [("grass", 1)])
    assert main(["index", str(folder), "--library", str(folder / "library")]) == 0
    printed = capsys.readouterr()
    assert printed.out.endswith("3 indexed, 1 moved or copied, 3 failed.\n")
    assert all(name in printed.err for name in ("a broken.mp4", "dangling.mkv", "loop.mov"))


def test_a_video_that_is_overwritten_with_rubbish_gives_no_moments(library, folder):
    (folder / "cat.mp4").write_bytes(b"not a video")
    assert list(library.index(folder).failed) == [folder / "cat.mp4"]
    assert names(library) == ["space.mp4", "talk.mp4"]


def test_an_unplugged_drive_loses_nothing(library, folder, read, tmp_path):
    folder.rename(tmp_path / "away")
    with pytest.raises(InputError, match="drive is connected"):
        library.index(folder)
    folder.mkdir()
    assert library.index(folder).summary() == "3 out of reach and kept"
    (tmp_path / "away").replace(folder)
    assert library.index(folder).summary() == "3 unchanged" and not read


def test_a_drive_or_a_closed_folder_within_the_folder_loses_nothing(folder, finder, tmp_path, monkeypatch):
    library, inner, scan = Library(tmp_path / "library", finder), folder / "2024", os.scandir

    def refuse(path):
        if Path(path) == inner:
            raise PermissionError(13, "Permission denied", str(path))
        return scan(path)

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "ismount", lambda path: path in (inner, Path("/")))
        library.index(folder)
        patch.setattr(os, "scandir", refuse)
        report = library.index(folder)
        assert report.away == [inner / "space.mp4"] and list(report.failed) == [inner]
    shutil.rmtree(inner)
    assert library.index(folder).away == [inner / "space.mp4"]
    assert library.forget(inner) == 1 and names(library) == ["cat.mp4", "talk.mp4"]


def test_another_drive_in_the_same_place_loses_nothing(folder, finder, tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path in (folder, Path("/")))
    library = Library(tmp_path / "library", finder)
    library.index(folder)
    folder.rename(tmp_path / "first card")
    folder.mkdir()
    write_clock_video(folder / "disc.VOB", "mpeg2video")
    assert library.index(folder).summary() == "1 indexed, 3 out of reach and kept"

    shutil.rmtree(folder)
    (tmp_path / "first card").rename(folder)
    assert library.index(folder).summary() == "3 unchanged, 1 out of reach and kept"
    (folder / "cat.mp4").unlink()
    assert library.index(folder).removed == [folder / "cat.mp4"]


def test_folders_share_a_library_without_touching_each_other(library, folder, tmp_path):
    (other := tmp_path / "videos 2").mkdir()
    (folder / "cat.mp4").rename(other / "moved.mp4")
    assert library.index(other).summary() == "1 moved or copied"
    assert library.index(folder).summary() == "2 unchanged, 1 removed"
    assert [(one.path, one.videos) for one in library.folders()] == [(folder, 2), (other, 1)]
    assert library.search("a cat").moments[0].video == other / "moved.mp4"


def test_a_hidden_folder_is_taken_only_by_name_and_then_kept(library, folder):
    (folder / "2024").rename(folder / ".private")
    assert library.index(folder).summary() == "2 unchanged, 1 removed"
    library.index(folder / ".private")
    library.index(folder)
    assert "space.mp4" in names(library)


def test_speech_that_was_left_out_is_heard_later_and_then_kept(finder, tmp_path, monkeypatch):
    import wave

    (folder := tmp_path / "sound").mkdir()
    with wave.open(str(folder / "memo.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(160_000))
    said = [Cue(1, 4, "Water the tomatoes on Friday.")]
    monkeypatch.setattr(finder.encoders.whisper, "transcribe", lambda *_: said)
    deaf, hearing = (Library(tmp_path / "library", one) for one in (Finder(speech=False), finder))
    assert [one.index(folder).summary() for one in (deaf, hearing, deaf)] == ["1 indexed"] * 2 + [
        "1 unchanged"
    ]
    assert hearing.search("water the tomatoes").moments[0].quote == said[0].text


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "newer Scrubless"), ({"models": {}}, "other model"), ({"format": None}, "damaged")],
)
def test_a_library_that_cannot_be_read_is_refused(finder, tmp_path, change, message):
    (tmp_path / home.MARKER).write_text(json.dumps({"format": 1, "models": home.models()} | change))
    with pytest.raises(InputError, match=message):
        Library(tmp_path, finder)


def test_a_folder_of_other_things_is_never_written_to(folder, capsys):
    files = sorted(folder.rglob("*"))
    assert main(["index", str(folder), "--library", str(folder)]) == 2
    assert "is not a library" in capsys.readouterr().err and sorted(folder.rglob("*")) == files


@pytest.mark.parametrize("step", ["add", "put", "tidy"])
def test_indexing_resumes_after_stopping_at_any_write(library, folder, finder, tmp_path, monkeypatch, step):
    stopped, write = Library(tmp_path / "stopped", finder), getattr(Store, step)

    def stop(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, step, stop)
        stopped.index(folder)
    assert all(moment.available for moment in stopped.search("a cat").moments)
    stopped.index(folder)
    assert contents(stopped.path) == contents(library.path)


def test_a_killed_indexer_frees_the_library_for_the_next(library, folder, finder, tmp_path):
    place = tmp_path / "killed"
    script = "import sys; from app.cli import main; main(sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", script, "index", folder, "--library", place]) as process:
        until(lambda: any(place.glob("tables/pictures.lance/data/*")))
        process.kill()
    Library(place, finder).index(folder)
    assert contents(place) == contents(library.path)


def test_two_indexers_and_a_searcher_at_once(library, folder, finder, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "TIDY_EVERY", 1)
    place = tmp_path / "busy"
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(Library(place, finder).index, folder) for _ in range(2)]
        searcher = Library(place, finder)
        until(searcher.exists)
        while not all(run.done() for run in runs):
            assert all(moment.available for moment in searcher.search("a cat").moments)
    assert sorted(run.result().summary() for run in runs) == ["3 indexed", "3 unchanged"]
    assert searcher.search("a cat") == library.search("a cat") and contents(place) == contents(library.path)


def test_updates_do_not_pile_up_files(library, folder):
    counts = []
    for number in range(6):
        (folder / "talk.srt").write_text(f"1\n00:00:02,000 --> 00:00:05,000\nTake {number}.\n")
        library.index(folder)
        counts.append(sum(path.is_file() for path in library.path.rglob("*")))
    assert counts[-1] <= max(counts[:3])
