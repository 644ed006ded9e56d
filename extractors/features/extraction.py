"""Raw features for one video, and for a folder of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from extractors.cache import digest, fingerprint
from extractors.errors import InputError
from extractors.features.catalogue import comparable, rebuild_extractor
from extractors.features.extractor import TextExtractor, VisualExtractor
from extractors.features.feature_files import FeatureFile
from extractors.folders import VIDEO_SUFFIXES, list_files
from extractors.progress import Progress, silent
from extractors.runtime.cluster import cluster
from extractors.runtime.device import choose_device
from extractors.runtime.spreading import local
from extractors.text.cue import Cue
from extractors.vectors import unit

if TYPE_CHECKING:
    from extractors.media.probe import Media

STEP_SECONDS = 1.5
SHORTEST_STEP_SECONDS = 0.1


@dataclass(frozen=True)
class Extraction:
    visual: Sequence[VisualExtractor]
    text: TextExtractor | None = None
    """For subtitles."""
    step_seconds: float = STEP_SECONDS

    def __post_init__(self) -> None:
        if not SHORTEST_STEP_SECONDS <= self.step_seconds < math.inf:
            raise InputError(
                f"A step of {self.step_seconds:g} s is unusable; give {SHORTEST_STEP_SECONDS} or more."
            )

    @cached_property
    def record(self) -> dict[str, Any]:
        return {
            "visual": [extractor.record() for extractor in self.visual],
            "text": self.text and self.text.record(),
            "step_seconds": self.step_seconds,
        }

    def run(self, media: Media, cues: Sequence[Cue] = (), progress: Progress = silent) -> FeatureFile:
        """Each extractor's rows have unit length before they are joined, as TVR's do."""
        parts = [
            unit(extractor.extract(media, self.step_seconds, progress).astype(np.float32))
            for extractor in self.visual
        ]
        steps = np.concatenate(parts, axis=1).astype(np.float16)
        edges = np.arange(len(steps) + 1) * self.step_seconds
        subtitles = self.text.extract(cues, edges) if self.text and self.text.width and cues else None
        return FeatureFile(steps, subtitles, media.duration, self.record, _content(media.path, cues))

    def run_folder(
        self,
        videos: Path,
        out: Path,
        subtitles: Callable[[str], list[Cue] | None] | None = None,
        progress: Progress = silent,
        *,
        ray: str | None = None,
        device: str = "auto",
    ) -> Iterator[tuple[Path, str | InputError]]:
        """Yields each video with "extracted", "up to date" or why it failed. trip.mp4 becomes trip.mp4.npz.

        `subtitles` gives a video's cues by its name. Without it, they are looked for beside and inside it.
        With `ray`, a cluster's address, its workers do the extracting on `device`.
        """
        videos = videos.absolute()
        if not (paths := list_files(videos, VIDEO_SUFFIXES)):
            raise InputError(f"{videos} holds no videos; name a folder that does.")
        record = comparable(self.record)  # Missing weights end the run here, before any video is blamed.
        pending = []
        for done, path in enumerate(paths):
            progress("Checking", done / len(paths))
            name = path.relative_to(videos).as_posix()
            target = out / f"{name}.npz"
            try:
                earlier = FeatureFile.load(target) if target.exists() else None
                if earlier and comparable(earlier.made_by) != record:
                    raise InputError(f"{target} holds features from other extractors; choose another folder.")
                cues = self._cues(path, name, subtitles)
                if earlier and earlier.content == _content(path, cues):
                    yield path, "up to date"
                else:
                    pending.append((path, cues))
            except InputError as error:
                yield path, error
        progress("Checking", 1)
        here = nullcontext(local(partial(self.run_file, progress=progress), 1))
        with cluster(ray, partial(_worker, self.record), device) if ray else here as workers:
            for done, (path, outcome) in enumerate(workers.run(pending), 1):
                if isinstance(outcome, FeatureFile):
                    outcome.save(out / f"{path.relative_to(videos)}.npz")
                progress("Extracting", done / len(pending))
                yield path, outcome if isinstance(outcome, InputError) else "extracted"

    def run_file(self, path: Path, cues: Sequence[Cue], progress: Progress = silent) -> FeatureFile:
        return self.run(_probe(path), cues, progress)

    def _cues(self, path: Path, name: str, subtitles: Callable[[str], list[Cue] | None] | None) -> list[Cue]:
        from extractors.text.subtitles.files import find_subtitles

        if not self.text:
            return []
        return (subtitles(name) if subtitles else find_subtitles(_probe(path))) or []


def _worker(record: dict[str, Any], device: str) -> Callable[[Path, Sequence[Cue]], FeatureFile]:
    device = choose_device(device)
    visual = [rebuild_extractor(one, device) for one in record["visual"]]
    text = record["text"] and rebuild_extractor(record["text"], device)
    return Extraction(visual, text, record["step_seconds"]).run_file


def _probe(path: Path) -> Media:
    from extractors.media.probe import probe

    return probe(path)


def _content(video: Path, cues: Sequence[Cue]) -> str:
    try:
        return digest([fingerprint(video), [asdict(cue) for cue in cues]])
    except OSError as error:
        raise InputError(f"Cannot read {video.name}: {error.strerror}.") from None
