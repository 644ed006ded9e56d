"""Finds the batch that a GPU has room for."""

from collections.abc import Callable


def with_largest_batch[T](work: Callable[[int], T], size: int) -> tuple[T, int]:
    """Halves the size until `work` fits in memory. Gives its result, and the size to start from next time."""
    while True:
        try:
            return work(size), size
        except RuntimeError as error:
            if size == 1 or "out of memory" not in str(error):  # MPS has no error class for it.
                raise
            size //= 2
