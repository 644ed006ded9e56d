"""What overview.js draws: an evaluation's measures, its cases, and the groups that they fall into."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from app.inspector.study import Evaluation
from grounding.evaluation.failures import ABSENT_KINDS, KINDS, PRESENT_KINDS, SUCCESSES, Outcome, blind_span
from grounding.evaluation.labels import Label, Window
from grounding.evaluation.metrics import (
    Measures,
    bootstrap,
    drawn_over,
    drawn_with,
    is_unanswered,
    measure,
    summarize,
)
from grounding.evaluation.predictions import ranked_of

BLIND_HEADLINES = ("mIoU", "R1@0.3", "R1@0.5", "R1@0.7", "R5@0.5", "mAP", "set IoU")
"""Those that are shown beside the blind answer's."""
LOWER_IS_BETTER = ("found absent", "found absent_near", "sure and wrong")
HEADLINES = (*BLIND_HEADLINES, "found present", *LOWER_IS_BETTER)
UNPAIRED = "sure and wrong"
"""Each evaluation is sure of other queries, so this one has no difference query by query."""
WINNING_MARGIN = 0.1
LENGTH_EDGES = [2**power for power in range(1, 11)]
LENGTHS = ["0–2", *(f"{low}–{high}" for low, high in pairwise(LENGTH_EDGES)), f"{LENGTH_EDGES[-1]}+"]
POSITIONS = [f"{start}–{start + 20}" for start in range(0, 100, 20)]
MOST_TYPES = 7
NO_TYPE = "(others)"

Json = dict[str, Any]


def overview(evaluation: Evaluation, rival: Evaluation | None = None) -> Json:
    study, labels = evaluation.study, evaluation.study.labels
    durations, over = video_lengths(evaluation), drawn_over(labels)
    cases = [describe(*row) for row in zip(labels, evaluation.outcomes, durations, strict=True)]
    present = [index for index, label in enumerate(labels) if label.windows]
    tally = Counter(labels[index].type for index in present if labels[index].type)
    types = [str(name) for name, _ in tally.most_common(MOST_TYPES)]
    for index in present:
        cases[index]["typeGroup"] = labels[index].type if labels[index].type in types else NO_TYPE

    span = blind_span([labels[i] for i in present], [durations[i] for i in present]) if present else None
    blind: list[Measures] = [
        measure({"pred_relevant_windows": [[*np.multiply(span, duration), 1]]}, label) if span else {}
        for label, duration in zip(labels, durations, strict=True)
    ]
    series = {"mean": evaluation.measures, "blind": blind} | ({"rival": rival.measures} if rival else {})
    ious = {name: 100 * np.array([row.get("mIoU", np.nan) for row in rows]) for name, rows in series.items()}
    draws = [drawn_with(label, over) for label in labels]
    scores, blind_scores = (summarize(rows, labels, over) for rows in (evaluation.measures, blind))
    return {
        "set": study.path.name,
        "evaluation": evaluation.name,
        "notes": study.notes + cautions(evaluation),
        "headlines": [name for name in HEADLINES if scores["counts"][name]],
        "lowerIsBetter": LOWER_IS_BETTER,
        "videos": len(study.durations),
        "drawnOver": over,
        "scores": scores,
        "blind": span and {"span": span, "scores": {name: blind_scores[name] for name in BLIND_HEADLINES}},
        "rival": compare(evaluation, rival, cases, over) if rival else None,
        "kinds": possible_kinds(cases),
        "successes": SUCCESSES,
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
    study, latest = evaluation.study, dict.fromkeys(evaluation.study.durations, 0.0)
    for (prediction, label), outcome in zip(evaluation.pairs, evaluation.outcomes, strict=True):
        for window in (*label.windows, *ranked_of(prediction).tolist(), *outcome.matches):
            latest[label.vid] = max(latest[label.vid], window[1])
    return [study.durations[label.vid] or latest[label.vid] or 1.0 for label in study.labels]


def cautions(evaluation: Evaluation) -> list[str]:
    notes = []
    if unanswered := sum(is_unanswered(*pair) for pair in evaluation.pairs):
        notes.append(f"Queries without a prediction count as missed: {unanswered:,}.")
    if None in evaluation.study.durations.values():
        notes.append("The labels give no video lengths, so positions and the blind baseline are estimates.")
    return notes


def possible_kinds(cases: Sequence[Json]) -> dict[str, str]:
    """A set with no absent query shows none of their kinds, and the other way round."""
    possible = {
        kind
        for case in cases
        for kind in (case["kind"], *(PRESENT_KINDS if case["windows"] else ABSENT_KINDS))
    }
    return {kind: meaning for kind, meaning in KINDS.items() if kind in possible}


def describe(label: Label, outcome: Outcome, duration: float) -> Json:
    case = {
        "qid": str(label.qid),
        "vid": label.vid,
        "query": label.query,
        "type": label.type,
        "duration": duration,
        "windows": label.windows,
        **vars(outcome),
    }
    if not outcome.truth:
        return case
    position, predicted = centre(outcome.truth, duration), outcome.predicted
    return case | {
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
    cases: Sequence[Json], key: str, names: Sequence[str], ious: dict[str, np.ndarray], draws: Sequence[str]
) -> list[Json]:
    """For each group that has cases, the mean of each series of `ious`, and the first one's interval."""
    found = []
    for name in names:
        if members := [index for index, case in enumerate(cases) if case.get(key) == name]:
            interval = bootstrap(ious["mean"][members], [draws[index] for index in members])
            found.append(
                {"name": name, "count": len(members), "interval": interval.tolist()}
                | {series: values[members].mean() for series, values in ious.items()}
            )
    return found


def compare(evaluation: Evaluation, rival: Evaluation, cases: Sequence[Json], over: str) -> Json:
    """Also notes in each case how the rival did. Differences are taken query by query, then bootstrapped."""
    for case, outcome in zip(cases, rival.outcomes, strict=True):
        lead = case["iou"] - outcome.iou
        winner = "neither" if abs(lead) < WINNING_MARGIN else "evaluation" if lead > 0 else "rival"
        case |= {"rivalIou": outcome.iou, "rivalMatches": outcome.matches, "winner": winner}
    differences = [
        {name: ours[name] - theirs[name] for name in (ours.keys() & theirs.keys()) - {UNPAIRED}}
        for ours, theirs in zip(evaluation.measures, rival.measures, strict=True)
    ]
    return {
        "name": rival.name,
        "margin": WINNING_MARGIN,
        "scores": summarize(rival.measures, evaluation.study.labels, over),
        "difference": summarize(differences, evaluation.study.labels, over),
    }
