import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from extractors.runtime.numpy_threads import one_numpy_thread

BLAS = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]


def overlap_two_searches():
    """The second ends last, while the first one's thread lives on."""
    first, second, other_thread = one_numpy_thread(), one_numpy_thread(), ThreadPoolExecutor(1)
    for step in (
        lambda: None,
        lambda: other_thread.submit(first.__enter__).result(),
        second.__enter__,
        lambda: other_thread.submit(first.__exit__, None, None, None).result(),
        lambda: second.__exit__(None, None, None),
    ):
        step()
        print(threadpool_info()[0]["num_threads"])


@pytest.mark.skipif("openblas" not in BLAS, reason="macOS has a library of its own")
def test_the_threads_come_back_when_the_last_search_ends():
    program = "from tests.extractors.runtime.test_numpy_threads import *; overlap_two_searches()"
    environment, root = os.environ | {"OPENBLAS_NUM_THREADS": "2"}, Path(__file__).parents[3]
    usual, *counts = subprocess.check_output(
        [sys.executable, "-c", program], env=environment, cwd=root
    ).split()
    assert counts == [b"1", b"1", b"1", usual]
