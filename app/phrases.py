"""Wording that the command line and the page share."""

from pathlib import Path


def cut_off_notice(path: Path, seconds: float) -> str:
    return f"{path.name} is cut off at {clock(seconds)}, and is read that far."


def span_text(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{seconds:04.1f}" if hours else f"{minutes}:{seconds:04.1f}"
