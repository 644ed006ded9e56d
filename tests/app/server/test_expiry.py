"""Uploads go, and with them all that was made from them. What is the operator's stays."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from app.server import storage
from benchmarks.robustness.visitors_client import RefusedError, Visitor
from extractors.cache import Cache
from tests.processes import until
from tests.videos import write_video


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_an_upload_expires_with_its_features_copies_and_labels(
    public_server, finder, planted_video, tmp_path, monkeypatch
):
    with finder.open(planted_video.path) as operators:
        operators.find(planted_video.query)
        until(lambda: not operators.status().busy)
    features = Cache().features
    kept = files_in(features)
    video = write_video(tmp_path / "private.mkv", [("grass", 3), ("astronaut", 4)])
    (subtitles := tmp_path / "private.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nA private line.\n")
    monkeypatch.setattr("app.page.serving.LONGEST_SWEEP_SECONDS", 0.1)
    storage.expire(0)

    with public_server() as url:
        visitor = Visitor(url)
        inspect = partial(visitor.call, module="inspector/inspector.js")
        visitor.open(video, subtitles)
        visitor.search("an astronaut")
        copy = visitor.playback_url()
        inspect("sit", "key")
        inspect("openSearch", video.name)
        inspect("save", video.name, "an astronaut", [[3, 7]])
        assert {".mkv", ".srt", ".npz", ".mp4", ".jsonl"} <= {
            path.suffix for path in files_in(storage.root())
        }
        assert visitor.http.get(copy).status_code == 200

        monkeypatch.setattr(storage, "time", SimpleNamespace(time=lambda: time.time() + 12 * 3600))
        until(lambda: {path.name for path in files_in(storage.root())} <= {"written"})
        assert visitor.http.get(copy).status_code == 404
        for request in (visitor.listen, partial(inspect, "labels", "case")):
            until(partial(is_refused, request))
    assert kept and files_in(features) == kept


def is_refused(request):
    try:
        request()
    except RefusedError:
        return True
    return False


def test_what_a_killed_server_left_goes_at_the_next_start_and_a_living_ones_stays():
    def start():
        program = "from app.server.storage import *; print(new_folder(UPLOADS), flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([sys.executable, "-c", program], cwd=Path(__file__).parents[3], **pipes)
        return process, Path(process.stdout.readline().strip()).parents[1]

    living = storage.root()
    killed, left = start()
    killed.kill()
    killed.communicate()
    assert left.exists()
    following, own = start()
    assert living.exists() and own.exists() and not left.exists()
    following.communicate("\n")
    assert not own.exists()
