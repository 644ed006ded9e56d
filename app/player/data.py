"""Answers and cues as the JSON that the player takes."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from app.answers import every_moment
from extractors.text.cue import Cue
from grounding.answer import Answer, Heatmap


def answer_data(answer: Answer) -> dict[str, Any]:
    """Its `moments` are all the matches, however many, and then the guesses."""
    return {
        "query": answer.query,
        "found": answer.found,
        "final": answer.final,
        "check": answer.check,
        "model": answer.model,
        "moments": [asdict(moment) | {"guess": guess} for moment, guess in every_moment(answer)],
        "heatmap": heat_data(answer.heatmap),
        "lanes": {name: heat_data(lane) for name, lane in answer.lanes.items()},
    }


def heat_data(heatmap: Heatmap) -> dict[str, Any]:
    """The steps are equal, so their length stands for all the times."""
    return {"step": 2 * heatmap.times[0], "scores": np.round(heatmap.scores, 2).tolist()}


def cues_data(cues: Iterable[Cue]) -> list[dict[str, Any]]:
    return [asdict(cue) for cue in cues]
