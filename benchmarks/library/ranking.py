"""Fits the weights that rank seen moments across videos, on libraries of joined training clips.

python -m benchmarks.library.ranking CLIPS
"""

import argparse
import threading
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from grounding.training.data.seen.clips import CaptionedClip, load_clips

from extractors.files import scratch_folder
from extractors.progress import silent
from grounding.finder import Finder
from grounding.library import home
from grounding.library.library import Library
from grounding.library.ranking import Grounded, seen_features
from grounding.library.recording import SAME_SHOT, Glance, Recording
from grounding.library.rows import Entry
from grounding.library.store import Store
from grounding.query import Query
from grounding.search.logistic import fit
from grounding.spans import iou

CLIPS_PER_VIDEO, LIBRARIES, GLANCE_SECONDS = 6, 2, 3


def joined(clips: Sequence[CaptionedClip]) -> tuple[Recording, np.ndarray]:
    """With the times at which the clips meet."""
    edges = np.cumsum([0, *(len(clip.embeddings) for clip in clips)])
    seconds = np.concatenate([clip.embeddings for clip in clips])
    steps = np.arange(1, len(seconds), GLANCE_SECONDS)
    likeness = np.einsum("nd,nd->n", seconds[:-1], seconds[1:])
    cuts = [
        first + 1 + likeness[first:last].argmin() if seconds[first] @ seconds[last] < SAME_SHOT else np.nan
        for first, last in pairwise(steps)
    ]
    return Recording(float(edges[-1]), Glance(steps, np.array([np.nan, *cuts]), seconds[steps])), edges


def examples(
    finder: Finder, clips: Sequence[CaptionedClip]
) -> Iterator[tuple[list[np.ndarray], list[np.ndarray]]]:
    """For a caption of each clip: the features of each stretch's moments, and whether they are right."""

    def right(one: Grounded, video: int, span: np.ndarray) -> np.ndarray:
        spans = [(moment.start, moment.end) for moment in one.answer.moments]
        return (iou(spans, span) >= 0.5) & (one.stretch.entry.video == video)

    with scratch_folder() as folder, home.writing(folder := folder / "library", silent, threading.Event()):
        store, library, truths = Store(folder, create=True), Library(folder, finder), []
        for first in range(0, len(clips), CLIPS_PER_VIDEO):
            recording, edges = joined(group := clips[first : first + CLIPS_PER_VIDEO])
            (video,) = store.add([recording])
            store.put([Entry(folder / str(video), folder, folder, 0, 0, "", "", video, recording.duration)])
            truths += [(clip.captions[0], video, edges[n : n + 2]) for n, clip in enumerate(group)]
        store.tidy()
        for caption, video, span in truths:
            grounded = library.ground(Query(caption), 5)
            yield (
                seen_features(grounded),
                [right(one, video, span) for one in grounded],
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    finder = Finder(speech=False)
    train, validation = load_clips(parser.parse_args().clips, finder.encoders.pictures)
    clips = list({clip.source: clip for clip in train + validation}.values())
    rows = [row for part in range(LIBRARIES) for row in examples(finder, clips[part::LIBRARIES])]
    features, truths = (
        np.concatenate([one for row in column for one in row]) for column in zip(*rows, strict=True)
    )
    print(fit(features, truths).round(2))


if __name__ == "__main__":
    main()
