"""Keeps numpy to one thread during a search.

After each product its other threads spin for a tenth of a second, on cores that the decoders and the model
need. The setting belongs to the whole process, so it is put back when the last search ends.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_limit, _holders, _counting = ExitStack(), 0, threading.Lock()


@contextmanager
def one_numpy_thread() -> Iterator[None]:
    global _holders
    with _counting:
        if not _holders:
            _limit.enter_context(_limited())
        _holders += 1
    try:
        yield
    finally:
        with _counting:
            _holders -= 1
            if not _holders:
                _limit.close()


@contextmanager
def _limited() -> Iterator[None]:
    """threadpoolctl lets only the thread that set a limit lift it, so the limit has a thread of its own."""
    begun, ended, library = threading.Event(), threading.Event(), _own_library()

    def hold() -> None:
        with library.limit(limits=1):
            begun.set()
            ended.wait()

    holder = threading.Thread(target=hold, daemon=True)
    holder.start()
    begun.wait(1)
    yield
    ended.set()
    holder.join()


@cache
def _own_library() -> ThreadpoolController:
    """The OpenBLAS in numpy's wheel, and not torch's."""
    return ThreadpoolController().select(prefix="libscipy_openblas")
