import threading
from concurrent.futures import CancelledError
from functools import partial

import pytest

from extractors.runtime.jobs import Job, run_now
from extractors.runtime.scheduler import LANES


def until_stopped(began, check):
    began.set()
    while True:
        check()
        threading.Event().wait(0.01)


def test_a_job_reports_its_progress_and_gives_its_result():
    reported, go_on = threading.Event(), threading.Event()

    def work(job):
        job.report("Counting", 0.5)
        reported.set()
        go_on.wait()
        return 7

    job = Job(work)
    reported.wait()
    assert (job.task, job.fraction, job.active, job.wait(0)) == ("Counting", 0.5, True, False)
    go_on.set()
    assert job.result() == 7
    assert (job.ended, job.active, job.error) == (True, False, None)


def test_a_cancel_stops_running_and_waiting_tasks_and_is_no_failure():
    began = [threading.Event() for _ in range(LANES + 1)]
    job = Job(lambda job: job.run_when_idle(partial(until_stopped, one) for one in began))
    began[0].wait()
    job.cancel()
    with pytest.raises(CancelledError):
        job.result()
    assert job.error is None


def test_a_failed_task_stops_the_others_and_later_stages():
    later = []

    def work(job):
        job.run_when_idle([partial(until_stopped, threading.Event()), lambda check: int("seven")])
        later.append("stage")

    job = Job(work)
    with pytest.raises(ValueError, match="seven"):
        job.result()
    assert isinstance(job.error, ValueError)
    assert not later


def test_idle_time_work_gives_way_and_then_goes_on():
    began, gave_way, order = threading.Event(), threading.Event(), []

    def task(check):
        if not began.is_set():
            try:
                until_stopped(began, check)
            finally:
                gave_way.set()
        order.append("resumed")

    def query():
        gave_way.wait()
        order.append("query")
        return "answer"

    job = Job(lambda job: job.run_when_idle([task]))
    began.wait()
    assert run_now("video", [query]) == ["answer"]
    job.result()
    assert order == ["query", "resumed"]
