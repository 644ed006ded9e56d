"""Fits what comes after a network: the boundaries, `confidence` and `found`."""

from functools import partial
from itertools import product

import numpy as np

from grounding.models.network import Network
from grounding.search import logistic
from grounding.search.seen.boundaries import border_features, refine
from grounding.search.seen.grounder import score_windows
from grounding.search.seen.judge import Candidate, span_features
from grounding.search.seen.presence import UNCUT_FEATURE, Presence, standing_out
from grounding.search.seen.windows import CELLS, choose_windows, propose
from grounding.spans import iou
from grounding.training.data.seen.videos import ClipVideos, Trial

SPREAD_DIRECTIONS = 16
UNCUT_FOUND = 0.9
"""An action within one shot shows weakly, so there `found` is set to accept this share of present queries."""


def fit_judge(videos: ClipVideos, count: int, network: Network) -> dict[str, np.ndarray]:
    """Each in the order in which a search uses it."""
    trials = list(videos.trials(np.random.default_rng(0), count))
    score = partial(score_windows, network)
    proposed = [
        propose(trial.seen, choose_windows(trial.seen), network.grid or CELLS, score) for trial in trials
    ]
    boundary = fit_boundaries(trials, proposed)
    features, hits = [], []
    for trial, candidates in zip(trials, proposed, strict=True):
        refined = [refine(trial.seen, one, boundary) for one in candidates]
        features.append(span_features(trial.seen, refined))
        hits += [iou(one.span, trial.spans).max() >= 0.5 for one in refined]
    return {
        "boundary": boundary,
        "confidence": logistic.fit(np.concatenate(features), np.array(hits)),
    }


def fit_boundaries(trials: list[Trial], proposed: list[list[Candidate]]) -> np.ndarray:
    """From pairs of borders near a roughly right span's end: the true one, and another."""
    differences = []
    for trial, candidates in zip(trials, proposed, strict=True):
        for one, span in product(candidates if trial.real else [], trial.spans):
            if iou(one.span, span) >= 0.3:
                for near, other_end, truth in ((one.start, one.end, span[0]), (one.end, one.start, span[1])):
                    times, features = border_features(trial.seen, near, other_end)
                    if abs(times - truth)[best := abs(times - truth).argmin()] <= 2:
                        differences += list(features[best] - np.delete(features, best, axis=0))
    pairs = np.array(differences)
    return logistic.fit(np.concatenate([pairs, -pairs]), np.arange(2 * len(pairs)) < len(pairs))


def fit_presence(videos: ClipVideos, count: int) -> dict[str, np.ndarray]:
    """Takes no soft videos, because how strongly their events show is made up."""
    pictures = np.concatenate([clip.embeddings for clip in videos.sampler.clips])
    variances, directions = np.linalg.eigh(np.cov(pictures.T))
    spread = (directions * np.sqrt(variances.clip(0))).T[-SPREAD_DIRECTIONS:]
    arrays = {"average": pictures.mean(axis=0), "spread": spread.astype(np.float16)}
    presence = Presence(arrays | {"bank": videos.bank})

    present, absent, wordings = [], [], []
    for trial in videos.trials(np.random.default_rng(1), count):
        if trial.real:
            present.append(presence.features(trial.seen))
            absent.append(presence.features(trial.absent))
            wordings.append(presence.wording_features(trial.seen.wanted))
    weights = logistic.fit(np.array(present + absent), np.arange(2 * len(present)) < len(present))
    if uncut := [presence.features(seen, standing_out(seen)) @ weights for seen in videos.uncut()]:
        weights[UNCUT_FEATURE] -= np.quantile(uncut, 1 - UNCUT_FOUND)
    return arrays | {"presence": weights, "usual_wording": np.array(wordings, np.float32).mean(axis=0)}
