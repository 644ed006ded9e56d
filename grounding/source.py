"""What there is to search in one video."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from extractors.media.probe import Media
from extractors.pictures.index import PictureIndex
from extractors.text.cue import Cue


@dataclass(frozen=True)
class Source:
    name: str
    """The file's name, for messages."""
    duration: float
    media: Media | None = None
    pictures: PictureIndex | None = None
    """None where there is no picture: audio, or subtitles or features alone."""
    cues: list[Cue] = field(default_factory=list)
    features: Any = None
    """Ready-made features, as given to `Finder.open`."""
    cue_embeddings: np.ndarray | None = None
    """A row for each cue, where a library holds them. The cues are then sorted, and within the video."""
    memo: dict[Any, Any] = field(default_factory=dict)
    """Where a grounder keeps what it has worked out about this video. Replaced when the cues change."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set when the search should stop."""
