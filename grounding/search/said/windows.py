"""Finding moments with PEARL in a video that has words, at any length.

One pass covers the whole video in a fixed number of steps, which suits a section of minutes. An answer only
a few steps long, such as a quoted line in two hours, is zoomed into until its bounds are sharp.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from grounding.example import Example
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence, PairedPEARL
from grounding.search.said.transcript import QUESTION_MARKS, Transcript
from grounding.search.seen.grounder import run_network
from grounding.spans import iou

STEPS = 128
"""In a window at most; none is shorter than a second."""
OTHER_STEPS = (115, 104)
"""Where a step is longer than that, the answer is pooled over these grids too."""
WATCHED_SECONDS = 620
"""In a longer window a scene is too thin a slice of a step to count, and only the words are read."""
DRAWS = 360
SPANS = 8
ZOOMED, ZOOMED_SHARE, ZOOMED_STEPS = 4, 0.04, 3.2


@dataclass(frozen=True)
class Candidate:
    start: float
    end: float
    share: float
    """PEARL's probability that this is the span, if the span is in the window."""
    overall_share: float
    """The same for the span in the whole video that it was zoomed from."""
    edges: np.ndarray
    """The window's."""

    @property
    def step(self) -> float:
        return float(self.edges[1] - self.edges[0])


def search(network: PairedPEARL, evidence: Evidence, *, rules: bool = True) -> list[Candidate]:
    """Best first. Without `rules`, as after fine-tuning, the network alone says how long a moment is."""
    assert evidence.said
    candidates = scan(network, evidence, 0, evidence.duration)
    candidates[:ZOOMED] = [
        zoom(network, evidence, candidate) if candidate.share > ZOOMED_SHARE else candidate
        for candidate in candidates[:ZOOMED]
    ]
    if rules:
        candidates = [*pin(candidates[0], evidence.said), *candidates]
    return [snap(candidate, evidence.said.transcript, evidence.duration) for candidate in candidates]


def steps_for(seconds: float) -> int:
    return int(np.clip(round(seconds), 1, STEPS))


def zoom_seconds(span_seconds: float, step_seconds: float) -> float:
    return max(STEPS, 6 * span_seconds + 4 * step_seconds)


def window_example(
    evidence: Evidence, edges: np.ndarray, widths: tuple[int, int], span: tuple[float, float] | None = None
) -> Example:
    if evidence.said and edges[-1] - edges[0] > WATCHED_SECONDS:
        evidence = replace(evidence, seen=None)
    return evidence.example(edges, widths, span)


def scan(network: PairedPEARL, evidence: Evidence, start: float, end: float) -> list[Candidate]:
    """The best spans between two times, best first and not overlapping."""
    counts = (steps_for(end - start), *(OTHER_STEPS if end - start > STEPS + 1 else ()))
    grids = [np.linspace(start, end, count + 1) for count in counts]
    scores = run_network(network, [window_example(evidence, edges, network.widths) for edges in grids])
    draws = [
        draw_spans(one, edges, DRAWS // len(grids))
        for one, edges in zip(scores.spans.cpu().numpy(), grids, strict=True)
    ]
    spans, mass = (np.concatenate(parts) for parts in zip(*draws, strict=True))
    return [
        Candidate(a, b, share, share, grids[0]) for (a, b), share in choose_spans(spans, mass / mass.sum())
    ]


def draw_spans(scores: np.ndarray, edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Spans in seconds, with weights, that stand for the whole map: a vague answer's mass is in its tail."""
    firsts, lasts = np.triu_indices(len(edges) - 1)
    mass = scores[firsts, lasts].astype(float) + 1e-30
    flattened = np.cumsum(mass**0.7)  # So that runners-up are drawn too.
    picks = np.searchsorted(flattened, (np.arange(count) + 0.5) / count * flattened[-1])
    picks, repeats = np.unique(picks, return_counts=True)
    weights = repeats * mass[picks] ** 0.3
    return np.column_stack([edges[firsts[picks]], edges[lasts[picks] + 1]]), weights / weights.sum()


def choose_spans(spans: np.ndarray, mass: np.ndarray) -> Iterator[tuple[list[float], float]]:
    """By expected IoU, each with the mass that it overlaps by half or more."""
    overlaps = iou(spans[:, None], spans[None])
    free = np.ones(len(spans), bool)
    for _ in range(SPANS):
        if not free.any():
            return
        best = np.where(free, overlaps @ (mass * free), -1).argmax()
        yield spans[best].tolist(), float(mass[overlaps[best] >= 0.5].sum())
        free &= overlaps[best] == 0


def zoom(network: PairedPEARL, evidence: Evidence, candidate: Candidate) -> Candidate:
    length = zoom_seconds(candidate.end - candidate.start, candidate.step)
    if candidate.end - candidate.start > ZOOMED_STEPS * candidate.step or length > 0.75 * (
        candidate.edges[-1] - candidate.edges[0]
    ):
        return candidate
    start = float(np.clip((candidate.start + candidate.end - length) / 2, 0, evidence.duration - length))
    for closer in scan(network, evidence, start, start + length):
        if closer.end > candidate.start - candidate.step and closer.start < candidate.end + candidate.step:
            return zoom(network, evidence, replace(closer, overall_share=candidate.overall_share))
    return candidate


def pin(best: Candidate, said: SaidEvidence) -> list[Candidate]:
    """The one line that holds the query word for word, where PEARL took a few words for a section's title.

    A title's words would come again in its section, or be asked as a question.
    """
    transcript, cues = said.transcript, said.quoted_cues
    if not len(cues) or cues[-1] - cues[0] > 1 or transcript.cues[cues[-1]].text.endswith(QUESTION_MARKS):
        return []
    start, end = float(transcript.starts[cues[0]]), float(transcript.ends[cues[-1]])
    others = np.setdiff1d(said.cues_within(best.start, best.end), cues)
    is_title = not said.is_fragment and (said.wording[others, 0] > 0.4).any()
    is_answered = iou((start, end), (best.start, best.end)) > 1 / 3
    return [] if is_title or is_answered else [replace(best, start=start, end=end)]


def snap(candidate: Candidate, transcript: Transcript, duration: float) -> Candidate:
    """Moves each boundary to where a cue starts or ends, if the grid could not tell the two apart."""

    def nearest(time: float, choices: np.ndarray) -> float:
        choice = choices[abs(choices - time).argmin()]
        return float(np.clip(choice if abs(choice - time) <= candidate.step else time, 0, duration))

    start, end = nearest(candidate.start, transcript.starts), nearest(candidate.end, transcript.ends)
    holds_a_line = (
        (start <= transcript.starts) & (transcript.starts < end)
    ).any()  # Or it could shrink to a sliver.
    return replace(candidate, start=start, end=end) if holds_a_line else candidate
