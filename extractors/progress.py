"""How slow work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes what is being done ("Transcribing speech") and the fraction finished."""


def silent(task: str, fraction: float) -> None:
    """Reports nothing."""
