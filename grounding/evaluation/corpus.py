"""Where a data set's videos, subtitles and features lie, and which of them belong to a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from extractors.errors import InputError
from extractors.features.feature_files import FeatureStore
from extractors.folders import MEDIA_SUFFIXES, Folder, spellings
from extractors.text.cue import Cue
from grounding.evaluation.label_formats import json_records, read_text
from grounding.evaluation.labels import Label
from grounding.paper.features import Features
from grounding.settings import read_settings


@dataclass(frozen=True, kw_only=True)
class Corpus:
    videos: Path | None = None
    subtitles: Path | None = None
    """A folder of subtitle files, or TVR's one file of them."""
    features: tuple[Path, ...] = ()
    """Each a folder or an HDF5 file. Several are joined side by side."""
    subtitle_features: Path | None = None
    query_features: Path | None = None
    """Keyed by qid."""

    @classmethod
    def at(cls, **places: Any) -> "Corpus":
        """Takes text for paths, and None for what there is not."""
        return read_settings(cls, {name: place for name, place in places.items() if place}, "corpus")

    def check(self, vids: Iterable[str]) -> None:
        """Finds a missing file now, and not an hour into the work."""
        if not (self.videos or self.subtitles or self.features):
            raise InputError("The labels need something to search; name their videos, subtitles or features.")
        vids = list(dict.fromkeys(vids))
        for vid in vids:
            self.video(vid)
            for path in self.features:
                self._stores[path].check(vid)
        if self.subtitles:
            lacking = [vid for vid in vids if not self._subtitle_source(vid)]
            if lacking and (len(lacking) == len(vids) or not (self.videos or self.features)):
                raise InputError(f"{self.subtitles} has no subtitles for the video {lacking[0]}; add them.")

    def video(self, vid: str) -> Path | None:
        return self._videos.find(vid) if self._videos else None

    def cues(self, vid: str) -> list[Cue] | None:
        source = self._subtitle_source(vid)
        if isinstance(source, Path):
            from extractors.text.subtitles.files import read_subtitles

            return read_subtitles(source)
        return source

    def features_of(self, labels: Sequence[Label]) -> Features | None:
        """For the labels of one video."""
        if not self.features:
            return None
        vid = labels[0].vid
        features = Features.join([self._stores[path].read(vid) for path in self.features])
        if self.subtitle_features:
            features = replace(features, subtitles=self._stores[self.subtitle_features].read(vid).steps)
        if self.query_features:
            store = self._stores[self.query_features]
            queries = {label.query: store.read(str(label.qid)).steps for label in labels}
            features = replace(features, queries=queries)
        return features

    def _subtitle_source(self, vid: str) -> Path | list[Cue] | None:
        found = (self._subtitles[name] for name in spellings(vid) if name in self._subtitles)
        return next(found, None)

    @cached_property
    def _videos(self) -> Folder | None:
        return Folder(self.videos, MEDIA_SUFFIXES) if self.videos else None

    @cached_property
    def _stores(self) -> dict[Path, FeatureStore]:
        paths = (*self.features, self.subtitle_features, self.query_features)
        return {path: FeatureStore(path) for path in paths if path}

    @cached_property
    def _subtitles(self) -> dict[str, Path] | dict[str, list[Cue]]:
        if not self.subtitles:
            return {}
        return subtitle_files(self.subtitles) if self.subtitles.is_dir() else tvr_subtitles(self.subtitles)


def subtitle_files(root: Path) -> dict[str, Path]:
    """By the video's name. film.srt goes before film.en.srt, and that before film.fr.srt."""
    from extractors.text.subtitles.files import SUBTITLE_SUFFIXES

    folder = Folder(root, SUBTITLE_SUFFIXES)
    files = {name: paths[0] for name, paths in (folder.by_name | folder.by_path).items()}
    for name in sorted(files, key=lambda name: not name.endswith(".en")):
        video, _, language = name.rpartition(".")
        if language[:2].isalpha():
            files.setdefault(video, files[name])
    return files


def tvr_subtitles(path: Path) -> dict[str, list[Cue]]:
    subtitles = {}
    for place, record in json_records(read_text(path), path):
        try:
            subtitles[str(record["vid_name"])] = [
                Cue(float(cue["start"]), float(cue["end"]), " ".join(cue["text"].split()))
                for cue in record["sub"]
            ]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{path.name} is not like TVR's subtitles at {place}; give those, or a folder of SRT files."
            ) from None
    return subtitles
