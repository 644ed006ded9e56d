"""What the command line and the page both read off an answer."""

from collections.abc import Sequence
from typing import Protocol


class Ranked[M](Protocol):
    """One video's answer, or a library's."""

    @property
    def moments(self) -> Sequence[M]: ...

    @property
    def matches(self) -> Sequence[M]: ...


def guesses_of[M](answer: Ranked[M]) -> Sequence[M]:
    return answer.moments[len(answer.matches) :]


def every_moment[M](answer: Ranked[M]) -> list[tuple[M, bool]]:
    """All the matches and then the guesses, each with whether it is a guess."""
    return [(match, False) for match in answer.matches] + [(guess, True) for guess in guesses_of(answer)]
