"""Find a moment in a video from a sentence.

with Finder().open("trip.mp4") as video:
    best = video.find("a dog jumps into the lake").moments[0]
"""

from typing import TYPE_CHECKING, Any

from extractors.errors import InputError, ModelError, ScrublessError
from extractors.text.cue import Cue
from grounding.answer import Answer, Explanation, Heatmap, Moment
from grounding.finder import Finder
from grounding.video import Status, Video

if TYPE_CHECKING:
    from grounding.library.library import Library

__all__ = [
    "Answer",
    "Cue",
    "Explanation",
    "Finder",
    "Heatmap",
    "InputError",
    "Library",
    "ModelError",
    "Moment",
    "ScrublessError",
    "Status",
    "Video",
]


def __getattr__(name: str) -> Any:
    """LanceDB takes a second to import, which those who open one video are spared."""
    if name != "Library":
        raise AttributeError(f"module 'scrubless' has no attribute {name!r}")
    from grounding.library.library import Library

    return Library
