"""The frame rate and the timecode by which an editing program knows a file. Runs in a worker."""

import math
import re
from dataclasses import dataclass

from extractors.media.probe import Media, open_container

SMPTE_RATES = (24_000 / 1001, 24.0, 25.0, 30_000 / 1001, 30.0, 48.0, 50.0, 60_000 / 1001, 60.0)
DROPPING_RATES = (30_000 / 1001, 60_000 / 1001)
USUAL_RATE = 30.0
"""For sound, and for video with no steady rate."""
TOLERANCE = 2e-4


@dataclass(frozen=True)
class Timecode:
    rate: float
    first_frame: int
    drops_frames: bool


def read_timecode(media: Media) -> Timecode:
    with open_container(media.path) as container:
        played = [stream for stream in container.streams.video if stream.index == media.video_stream]
        own = [float(rate) for video in played for rate in (video.average_rate, video.guessed_rate) if rate]
        tags = [stream.metadata for stream in (*played, *container.streams.data)] + [container.metadata]
    rate, source_rate = _editing_rate(own)
    texts = (value for tag in tags for key, value in tag.items() if key.lower() == "timecode")
    if not (parts := re.fullmatch(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})", next(texts, ""))):
        return Timecode(rate, 0, False)
    minutes, drops = 60 * int(parts[1]) + int(parts[2]), parts[4] != ":" and rate in DROPPING_RATES
    frame = (60 * minutes + int(parts[3])) * round(rate) + round(int(parts[5]) * rate / source_rate)
    # Drop-frame timecode skips two numbers (four at 59.94) in nine minutes of every ten.
    skipped = round(rate) // 15 * (minutes - minutes // 10) if drops else 0
    return Timecode(rate, frame - skipped, drops)


def _editing_rate(own: list[float]) -> tuple[float, float]:
    """Timecode exists at few rates. Any other counts in one that it divides evenly: 15 as 30, 120 as 60."""
    for factor in (1, 2, 1 / 2, 3, 4, 1 / 4, 5):
        for source_rate in own:
            for rate in SMPTE_RATES:
                if math.isclose(source_rate * factor, rate, rel_tol=TOLERANCE):
                    return rate, source_rate
    return USUAL_RATE, USUAL_RATE
