"""Whisper's loosely timed segments -> cues that fit a caption and lie where a voice is heard."""

import re
from itertools import pairwise

import numpy as np

from extractors.text.cue import Cue

Span = tuple[float, float]

LONGEST_SECONDS = 7.0
LONGEST_CHARACTERS = 84
"""Two lines of a caption."""
SLACK_SECONDS = 0.6
"""How far Whisper's times are commonly off."""

# Words; in scripts without spaces, single letters with their marks and punctuation.
_UNSPACED = "\u0e01-\u0e30\u3041-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s*\S[^\s{_UNSPACED}]*")
_BREAK_BONUS = dict.fromkeys(".?!。？！।؟", 0.5) | dict.fromkeys(",;:，、،", 0.25)


def caption_cues(segment: Cue, voices: list[Span]) -> list[Cue]:
    """No cues if no voice is near: then Whisper made the words up."""
    heard = _voices_in(segment, voices)
    words = _WORD.findall(segment.text)
    if not heard or not any(letter.isalnum() for letter in segment.text):
        return []
    # Letters are spread evenly over the time in which a voice is heard.
    spoken = np.cumsum([0, *(end - start for start, end in heard)])
    letters = np.cumsum([0, *map(len, words)])
    edges = letters / letters[-1] * spoken[-1]
    paused = np.cumsum([0, *(after[0] - before[1] for before, after in pairwise(heard))])

    def clock(edge: float, lean: float) -> float:
        """An edge near a pause goes to the pause's side on which the cue's words are."""
        index = int(np.clip(np.searchsorted(spoken, edge + lean) - 1, 0, len(heard) - 1))
        return float(heard[0][0] + paused[index] + np.clip(edge, spoken[index], spoken[index + 1]))

    def split(first: int, last: int) -> list[Cue]:
        lean = min(SLACK_SECONDS, (edges[last] - edges[first]) / 3)
        start, end = clock(edges[first], lean), clock(edges[last], -lean)
        text = "".join(words[first:last]).strip()
        if last - first == 1 or (end - start <= LONGEST_SECONDS and len(text) <= LONGEST_CHARACTERS):
            return [Cue(start, end, text)]

        def awkwardness(cut: int) -> float:
            share = (letters[cut] - letters[first]) / (letters[last] - letters[first])
            return abs(share - 0.5) - _BREAK_BONUS.get(words[cut - 1][-1], 0)

        cut = min(range(first + 1, last), key=awkwardness)
        return split(first, cut) + split(cut, last)

    return split(0, len(words))


def _voices_in(segment: Cue, voices: list[Span]) -> list[Span]:
    inside = [(max(start, segment.start), min(end, segment.end), end - start) for start, end in voices]
    # A sliver at either end is the neighbouring line's.
    own = [(start, end) for start, end, whole in inside if end - start >= min(SLACK_SECONDS, whole / 2)]
    near = any(end - start > -SLACK_SECONDS for start, end, _ in inside)
    return own or ([(segment.start, segment.end)] if near and segment.end > segment.start else [])
