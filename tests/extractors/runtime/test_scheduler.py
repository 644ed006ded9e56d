import threading
from concurrent.futures import wait
from functools import partial

from extractors.runtime.scheduler import Scheduler


def test_queries_go_first_and_videos_take_turns():
    scheduler, order, gate = Scheduler(lanes=1), [], threading.Event()
    futures = scheduler.submit("gate", [gate.wait], urgent=True)
    for owner, count, urgent in [
        ("long", 4, False),
        ("short", 2, False),
        ("asked", 3, True),
        ("too", 1, True),
    ]:
        futures += scheduler.submit(owner, [partial(order.append, owner)] * count, urgent=urgent)
    assert scheduler.has_urgent_work()
    gate.set()
    wait(futures)
    assert " ".join(order) == "asked too asked asked long short long short long long"
    assert not scheduler.has_urgent_work()
    scheduler.close()


def test_a_failed_call_stops_no_other():
    scheduler = Scheduler(lanes=1)
    failed, passed = scheduler.submit("video", [partial(int, "x"), partial(int, "7")], urgent=True)
    assert isinstance(failed.exception(), ValueError)
    assert passed.result() == 7
    scheduler.close()
