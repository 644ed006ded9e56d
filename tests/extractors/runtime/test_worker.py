import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from extractors.runtime.worker import WorkerError, run_isolated, stream_isolated
from tests.processes import survivors

ROOT = Path(__file__).parents[3]


def test_calls_run_in_another_process_which_is_used_again():
    first, second = run_isolated(os.getpid), run_isolated(os.getpid)
    assert first == second != os.getpid()


def test_a_worker_that_is_not_reused_is_gone():
    assert not psutil.pid_exists(run_isolated(os.getpid, reuse=False))


def test_an_error_arrives_as_itself():
    with pytest.raises(ValueError, match="seven"):
        run_isolated(int, "seven")


def test_what_a_library_prints_does_not_spoil_the_reply():
    assert run_isolated(os.write, 1, b"noise") == 5


@pytest.mark.parametrize(("function", "argument"), [(os._exit, 139), (time.sleep, 600)])
def test_a_crash_or_a_hang_costs_one_call(function, argument):
    with pytest.raises(WorkerError):
        run_isolated(function, argument, timeout=0.5)
    assert run_isolated(abs, -2) == 2


def test_a_generator_streams_and_closing_it_kills_the_worker():
    stream = stream_isolated(eval, "(__import__('os').getpid() for _ in iter(int, 1))", {})
    worker = next(stream)
    assert next(stream) == worker
    stream.close()
    assert not psutil.pid_exists(worker)


def test_cancelling_ends_a_stream_quietly():
    cancelled = threading.Event()
    cancelled.set()
    assert list(stream_isolated(time.sleep, 600, cancelled=cancelled)) == []


def test_a_script_needs_no_main_guard_and_its_folder_cannot_shadow_modules(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "pickle.py").write_text("raise SystemExit('shadowed')")
    script = tmp_path / "script.py"
    script.write_text(
        "print('once')\nfrom extractors.runtime.worker import run_isolated\nprint(run_isolated(abs, -3))"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    output = subprocess.check_output(
        [sys.executable, script], cwd=tmp_path / "work", env=environment, text=True
    )
    assert output.split() == ["once", "3"]


def test_a_busy_worker_does_not_outlive_a_parent_that_is_killed():
    busy = "(print(__import__('os').getpid(), flush=True), __import__('time').sleep(600))"
    script = f"from extractors.runtime.worker import run_isolated; run_isolated(eval, {busy!r}, {{}})"
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stderr.readline()))
        parent.kill()
    assert survivors([worker]) == []


def test_cancelling_stops_a_stream_that_never_pauses():
    cancelled = threading.Event()
    stream = stream_isolated(
        eval, "(__import__('os').getpid() for _ in range(1000))", {}, cancelled=cancelled
    )
    worker = next(stream)
    cancelled.set()
    assert list(stream) == []
    assert not psutil.pid_exists(worker)


def test_a_stream_starts_one_watchdog_however_many_items_it_has(monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    assert len(list(stream_isolated(eval, "(n for n in range(50))", {}, reuse=False))) == 50
    (watchdog,) = started
    watchdog.join(60)
    assert not watchdog.is_alive()
