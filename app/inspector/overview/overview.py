"""What overview.js draws: an evaluation's measures, its cases, and the groups that they fall into."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from app.inspector.study import Evaluation
from grounding.evaluation.failures import KINDS, Outcome, blind_span
from grounding.evaluation.labels import Label, Window
from grounding.evaluation.metrics import bootstrap, measure, summarize

HEADLINES = ("mIoU", "R1@0.3", "R1@0.5", "R1@0.7", "R5@0.5", "mAP")
WINNING_MARGIN = 0.1
LENGTH_EDGES = [2**power for power in range(1, 11)]
LENGTHS = ["0–2", *(f"{low}–{high}" for low, high in pairwise(LENGTH_EDGES)), f"{LENGTH_EDGES[-1]}+"]
POSITIONS = [f"{start}–{start + 20}" for start in range(0, 100, 20)]
FEWEST_VIDEOS = 5
"""Drawing from fewer says nothing: one video gives an interval of no width."""
MOST_TYPES = 7
NO_TYPE = "(others)"

Json = dict[str, Any]


def overview(evaluation: Evaluation, rival: Evaluation | None = None) -> Json:
    study, labels = evaluation.study, evaluation.study.labels
    durations = video_lengths(evaluation)
    cases = [describe(*row) for row in zip(labels, evaluation.outcomes, durations, strict=True)]
    types = [
        name for name, _ in Counter(label.type for label in labels if label.type).most_common(MOST_TYPES)
    ]
    for case in cases:
        case["typeGroup"] = case["type"] if case["type"] in types else NO_TYPE

    by_video = len(study.durations) >= FEWEST_VIDEOS
    draws = labels if by_video else [replace(label, vid=str(label.qid)) for label in labels]
    start, end = blind_span(labels, durations)
    blind = [
        measure({"pred_relevant_windows": [[start * duration, end * duration, 1]]}, label)
        for label, duration in zip(labels, durations, strict=True)
    ]
    series = {"mean": evaluation.measures, "blind": blind} | ({"rival": rival.measures} if rival else {})
    ious = {name: np.array([100 * row["mIoU"] for row in rows]) for name, rows in series.items()}
    return {
        "set": study.path.name,
        "evaluation": evaluation.name,
        "notes": study.notes + cautions(evaluation),
        "headlines": HEADLINES,
        "videos": len(study.durations),
        "drawnOver": "videos" if by_video else "queries",
        "scores": summarize(evaluation.measures, draws, "videos"),
        "blind": {"span": [start, end], "scores": summarize(blind, labels, "videos")},
        "rival": compare(evaluation, rival, cases, draws) if rival else None,
        "kinds": KINDS,
        "lengths": LENGTHS,
        "groups": {
            "lengthGroup": groups(cases, "lengthGroup", LENGTHS, ious, draws),
            "positionGroup": groups(cases, "positionGroup", POSITIONS, ious, draws),
            "typeGroup": groups(cases, "typeGroup", [*types, NO_TYPE], ious, draws) if types else [],
        },
        "cases": cases,
    }


def video_lengths(evaluation: Evaluation) -> list[float]:
    """For each label. Where a length is not known, the last time that is mentioned stands for it."""
    latest: dict[str, float] = {}
    for label, windows in zip(evaluation.study.labels, evaluation.windows, strict=True):
        ends = [window[1] for window in (*label.windows, *windows)]
        latest[label.vid] = max(latest.get(label.vid, 0), *ends)
    return [evaluation.study.durations[label.vid] or latest[label.vid] for label in evaluation.study.labels]


def cautions(evaluation: Evaluation) -> list[str]:
    notes = []
    if unanswered := sum(outcome.predicted is None for outcome in evaluation.outcomes):
        notes.append(f"Queries without a prediction count as missed: {unanswered:,}.")
    if None in evaluation.study.durations.values():
        notes.append("The labels give no video lengths, so positions and the blind baseline are estimates.")
    return notes


def describe(label: Label, outcome: Outcome, duration: float) -> Json:
    position = centre(outcome.truth, duration)
    predicted = outcome.predicted
    return {
        "qid": str(label.qid),
        "vid": label.vid,
        "query": label.query,
        "type": label.type,
        "duration": duration,
        "windows": label.windows,
        **vars(outcome),
        "position": position,
        "positionGroup": POSITIONS[int(position * len(POSITIONS))],
        "lengthGroup": length_group(outcome.truth),
        "predictedPosition": predicted and centre(predicted, duration),
        "predictedLengthGroup": predicted and length_group(predicted),
    }


def centre(span: Window, duration: float) -> float:
    """From 0 up to, but never, 1."""
    return min(max(round(sum(span) / 2 / duration, 4), 0), 0.9999)


def length_group(span: Window) -> str:
    return LENGTHS[bisect(LENGTH_EDGES, span[1] - span[0])]


def groups(
    cases: Sequence[Json], key: str, names: Sequence[str], ious: dict[str, np.ndarray], draws: Sequence[Label]
) -> list[Json]:
    """For each group that has cases, the mean of each series of `ious`, and the first one's interval."""
    found = []
    for name in names:
        if members := [index for index, case in enumerate(cases) if case[key] == name]:
            interval = bootstrap(ious["mean"][members], [draws[index].vid for index in members])
            found.append(
                {"name": name, "count": len(members), "interval": interval.tolist()}
                | {series: values[members].mean() for series, values in ious.items()}
            )
    return found


def compare(evaluation: Evaluation, rival: Evaluation, cases: Sequence[Json], draws: Sequence[Label]) -> Json:
    """Also notes in each case how the rival did. Differences are taken query by query, then bootstrapped."""
    for case, outcome in zip(cases, rival.outcomes, strict=True):
        lead = case["iou"] - outcome.iou
        winner = "neither" if abs(lead) < WINNING_MARGIN else "evaluation" if lead > 0 else "rival"
        case |= {"rivalIou": outcome.iou, "rivalPredicted": outcome.predicted, "winner": winner}
    differences = [
        {name: ours[name] - theirs[name] for name in HEADLINES}
        for ours, theirs in zip(evaluation.measures, rival.measures, strict=True)
    ]
    return {
        "name": rival.name,
        "margin": WINNING_MARGIN,
        "scores": summarize(rival.measures, draws, "videos"),
        "difference": summarize(differences, draws, "videos"),
    }
