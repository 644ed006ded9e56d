"""Finding moments with PEARL in a video that has words, at any length.

One pass covers the whole video in a fixed number of steps, which suits a section of minutes. An answer only
a few steps long, such as a quoted line in two hours, is zoomed into until its bounds are sharp.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from grounding.example import Example
from grounding.grounder import run_network
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence, PairedPEARL
from grounding.search.said.transcript import QUESTION_MARKS, Transcript
from grounding.search.seen.inputs import SeenInputs
from grounding.spans import choose_spans, every_span, iou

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
class Proposal:
    """A span that PEARL favours, before its confidence is known."""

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


def propose(
    network: PairedPEARL, evidence: Evidence, inputs: SeenInputs, *, pins: bool = True
) -> list[Proposal]:
    """Best first. Without `pins`, as after fine-tuning, the network alone says how long a moment is."""
    assert evidence.said
    proposals = scan(network, evidence, inputs, 0, evidence.duration)
    proposals[:ZOOMED] = [
        zoom(network, evidence, inputs, proposal) if proposal.share > ZOOMED_SHARE else proposal
        for proposal in proposals[:ZOOMED]
    ]
    if pins:
        proposals = [*pin(proposals[0], evidence.said), *proposals]
    return [snap(proposal, evidence.said.transcript, evidence.duration) for proposal in proposals]


def steps_for(seconds: float) -> int:
    return int(np.clip(round(seconds), 1, STEPS))


def zoom_seconds(span_seconds: float, step_seconds: float) -> float:
    return max(STEPS, 6 * span_seconds + 4 * step_seconds)


def window_example(
    evidence: Evidence, edges: np.ndarray, inputs: SeenInputs, truth: np.ndarray | None = None
) -> Example:
    if evidence.said and edges[-1] - edges[0] > WATCHED_SECONDS:
        evidence = replace(evidence, seen=None)
    return evidence.example(edges, inputs, truth)


def scan(
    network: PairedPEARL, evidence: Evidence, inputs: SeenInputs, start: float, end: float
) -> list[Proposal]:
    """The best spans between two times, best first and not overlapping."""
    counts = (steps_for(end - start), *(OTHER_STEPS if end - start > STEPS + 1 else ()))
    grids = [np.linspace(start, end, count + 1) for count in counts]
    scores = run_network(network, [window_example(evidence, edges, inputs) for edges in grids])
    draws = [
        draw_spans(one, edges, DRAWS // len(grids))
        for one, edges in zip(scores.spans.cpu().numpy(), grids, strict=True)
    ]
    spans, mass = (np.concatenate(parts) for parts in zip(*draws, strict=True))
    chosen = spans[list(islice(choose_spans(spans, mass, expected_iou=True), SPANS))]
    shares = (iou(chosen[:, None], spans[None]) >= 0.5) @ mass / mass.sum()
    return [
        Proposal(start, end, share, share, grids[0])
        for (start, end), share in zip(chosen.tolist(), shares.tolist(), strict=True)
    ]


def draw_spans(scores: np.ndarray, edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Spans in seconds, with weights, that stand for the whole map: a vague answer's mass is in its tail."""
    spans, mass = every_span(scores[: len(edges) - 1, : len(edges) - 1])
    mass += 1e-30
    flattened = np.cumsum(mass**0.7)  # So that runners-up are drawn too.
    picks = np.searchsorted(flattened, (np.arange(count) + 0.5) / count * flattened[-1])
    picks, repeats = np.unique(picks, return_counts=True)
    weights = repeats * mass[picks] ** 0.3
    return edges[spans[picks]], weights / weights.sum()


def zoom(network: PairedPEARL, evidence: Evidence, inputs: SeenInputs, proposal: Proposal) -> Proposal:
    length = zoom_seconds(proposal.end - proposal.start, proposal.step)
    if proposal.end - proposal.start > ZOOMED_STEPS * proposal.step or length > 0.75 * (
        proposal.edges[-1] - proposal.edges[0]
    ):
        return proposal
    start = float(np.clip((proposal.start + proposal.end - length) / 2, 0, evidence.duration - length))
    for closer in scan(network, evidence, inputs, start, start + length):
        if closer.end > proposal.start - proposal.step and closer.start < proposal.end + proposal.step:
            return zoom(network, evidence, inputs, replace(closer, overall_share=proposal.overall_share))
    return proposal


def pin(best: Proposal, said: SaidEvidence) -> list[Proposal]:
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


def snap(proposal: Proposal, transcript: Transcript, duration: float) -> Proposal:
    """Moves each boundary to where a cue starts or ends, if the grid could not tell the two apart."""

    def nearest(time: float, choices: np.ndarray) -> float:
        choice = choices[abs(choices - time).argmin()]
        return float(np.clip(choice if abs(choice - time) <= proposal.step else time, 0, duration))

    start, end = nearest(proposal.start, transcript.starts), nearest(proposal.end, transcript.ends)
    holds_a_line = (
        (start <= transcript.starts) & (transcript.starts < end)
    ).any()  # Or it could shrink to a sliver.
    return replace(proposal, start=start, end=end) if holds_a_line else proposal
