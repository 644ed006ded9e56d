from dataclasses import dataclass


@dataclass(frozen=True)
class Cue:
    """One line of subtitles or speech: plain text, timed in seconds on the player's clock."""

    start: float
    end: float
    text: str
