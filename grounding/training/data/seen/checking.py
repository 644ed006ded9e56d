"""Fits how much the second look counts, on real videos."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from extractors.progress import Progress
from grounding.findings import Findings
from grounding.models.absolute import HIT
from grounding.query import Query
from grounding.search.logistic import fit
from grounding.search.seen.grounder import PictureGrounder
from grounding.search.seen.second_look import WEIGHTS, features, in_doubt
from grounding.source import Source
from grounding.spans import iou
from grounding.training.data.seen.sources import Sample

TASK = "Fitting the second look"
PRESENT_SHARE = 0.6
"""How much the present queries count in all, however many were labelled. More finds more, rightly or not."""


class Look(NamedTuple):
    findings: Findings
    scores: list[float]
    truth: np.ndarray


def looks_at(grounder: PictureGrounder, video: Sample, share: float) -> Iterator[Look]:
    """Queries are chosen by their text, so that other runs find their scores in the cache."""
    assert video.path
    media = probe(video.path)
    with closing(PictureIndex(media, grounder.encoders.pictures)) as pictures:
        source = Source(video.origin, media.duration, media, pictures)
        for event in video.events:
            if zlib.crc32(event.text.encode()) < share * 2**32:
                findings = grounder.search(source, query := Query(event.text))
                if doubtful := in_doubt(findings):
                    yield Look(findings, grounder.second_look.look(source, query, doubtful), event.windows)


def weights_from(looks: Sequence[Look]) -> np.ndarray:
    present = np.array([len(look.truth) > 0 for look in looks])
    videos = [features(look.findings.presence, max(look.scores)) for look in looks]
    importance = np.where(present, PRESENT_SHARE / present.mean(), (1 - PRESENT_SHARE) / (1 - present.mean()))
    spans, hits = zip(
        *(
            (features(one.confidence, score), iou(one.span, look.truth).max(initial=0) >= HIT)
            for look in looks
            for one, score in zip(look.findings.candidates, look.scores, strict=False)
        ),
        strict=True,
    )
    return np.array([fit(np.array(videos), present, importance), fit(np.array(spans), np.array(hits))])


def fit_second_look(
    grounder: PictureGrounder, videos: Sequence[Sample], share: float, progress: Progress
) -> dict[str, np.ndarray]:
    """The checkpoint's array, if there are both present and absent queries to fit it on."""
    looks: list[Look] = []
    for done, video in enumerate(videos):
        progress(TASK, done / len(videos))
        looks += looks_at(grounder, video, share)
    progress(TASK, 1.0)
    return {WEIGHTS: weights_from(looks)} if len({bool(len(look.truth)) for look in looks}) == 2 else {}
