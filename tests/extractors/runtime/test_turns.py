import threading
from concurrent.futures import ThreadPoolExecutor

from extractors.runtime.turns import Turns
from tests.processes import until


def test_long_work_gives_way_only_when_another_waits_and_then_goes_last():
    turns, never, order = Turns(at_once=1, seconds=0), threading.Event(), []

    def work(name, cancelled=never):
        with turns.take(cancelled):
            order.append(name)

    with ThreadPoolExecutor(1) as pool:
        with turns.take(never) as is_over:
            assert not is_over()
            pool.submit(work, "short")
            until(is_over)
            assert order == []
            (cancelled := threading.Event()).set()
            work("cancelled, without waiting", cancelled)
        work("long, again")
    assert order == ["cancelled, without waiting", "short", "long, again"]
