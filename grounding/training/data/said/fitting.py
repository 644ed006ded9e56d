"""Fits the regressions around PEARL, once the network is trained."""

from itertools import chain

import numpy as np

from grounding.models.network import Network
from grounding.search import logistic
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import PairedPEARL
from grounding.search.said.regressions import (
    mention_features,
    phrasing_features,
    picture_features,
    proposal_features,
    read_phrasing,
)
from grounding.search.said.windows import propose
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.inputs import SeenInputs
from grounding.spans import iou
from grounding.training.data.said.recordings import ASKINGS, QUOTINGS
from grounding.training.data.said.samples import Mixer

SHORT = 0.25
"""The share of the transcripts, for `found` and the choice of reading, that are a few unrelated lines."""
OPENINGS = ("where", "when", "the part where", "the moment when", "the bit where", "find where", "")
SUBJECTS = ("he", "she", "someone", "the host", "the speaker", "the guest", "the man", "the woman")
SPEECH_ACTS = (
    *("talks about", "speaks of", "explains", "mentions", "discusses", "describes", "says", "asks about"),
    *("tells us about", "brings up", "introduces", "recommends", "praises", "criticizes", "complains about"),
    *("apologizes for", "jokes about", "warns about", "announces", "promises", "congratulates", "welcomes"),
    *("answers a question on", "argues about", "credits"),
)
OTHER_ACTS = (
    *("holds", "opens", "walks past", "picks up", "looks at", "points at", "stands by", "runs to", "throws"),
    *("carries", "wears", "drops", "hugs", "kisses", "waves at", "smiles at", "sits on", "eats", "pushes"),
    *("hands over", "jumps over", "touches"),
)


def fit_regressions(mixer: Mixer, inputs: SeenInputs, count: int, pearl: Network) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    phrasing = fit_phrasing(mixer, count // 2, rng)
    return {
        "phrasing": phrasing,
        "mention": fit_mention(mixer, phrasing, 2 * count, rng),
        "picture": fit_picture(mixer, phrasing, count, rng),
        "confidence": fit_confidence(mixer, inputs, count, PairedPEARL(pearl), rng),
    }


def fit_phrasing(mixer: Mixer, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each subject comes with speech and with another act, so that only the verb tells them apart."""
    descriptions, asking, acting = list(mixer.descriptions), [], []
    remarks = list(chain.from_iterable(mixer.remarks.values()))
    for turn in range(count):
        choices = descriptions if turn % 4 else remarks
        thing = " ".join(choices[rng.integers(len(choices))].split()[-rng.integers(1, 4) :])
        start = f"{rng.choice(OPENINGS)} {rng.choice(SUBJECTS)}".strip()
        asking += [
            f"{start} {rng.choice(SPEECH_ACTS)} {thing}",
            rng.choice(QUOTINGS[1:] + ASKINGS).format(thing),
        ]
        acting += [f"{start} {rng.choice(OTHER_ACTS)} {thing}", thing]
    speech, acts = (mixer.sentences.embed_lines(texts) for texts in (asking, acting))
    scenes = np.vstack([acts, *mixer.descriptions.values()])
    topics = [mixer.embeddings[text] for text in remarks]
    asked = [mixer.transcripts.ask(rng)[1].embedding for _ in range(4 * count)]

    def fit(wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
        truths = np.arange(len(wanted) + len(others)) < len(wanted)
        importance = np.where(truths, len(others) / len(wanted), 1)
        return logistic.fit(phrasing_features(np.vstack([wanted, others])), truths, importance)

    return np.column_stack(
        [fit(speech, np.vstack([scenes, *topics])), fit(scenes, np.vstack([speech, *topics, *asked]))]
    )


def fit_mention(mixer: Mixer, phrasing: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    def features(said: SaidEvidence | None) -> np.ndarray:
        assert said
        return mention_features(said, read_phrasing(phrasing, said))

    short = round(SHORT * count)
    cases = (mixer.about_words(rng, watched=False, paraphrased=turn < short) for turn in range(count))
    present = np.array([features(case.evidence.said) for case in cases])
    absent = np.array([features(mixer.never_said(rng, paraphrased=SHORT)) for _ in range(count)])
    return logistic.fit(np.concatenate([present, absent]), np.arange(2 * count) < count)


def fit_picture(mixer: Mixer, phrasing: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A query that asks about speech is not about the picture, even where nobody says the thing."""

    def features(said: SaidEvidence, seen: SeenEvidence) -> np.ndarray:
        return picture_features(said, seen, read_phrasing(phrasing, said))

    rows = [features(*mixer.about_picture(rng)) for _ in range(count)]
    for turn in range(count):
        case = mixer.about_words(rng, watched=True, paraphrased=SHORT) if turn % 4 else mixer.about_both(rng)
        if case.evidence.said and case.evidence.seen:
            rows.append(features(case.evidence.said, case.evidence.seen))
        unsaid = mixer.never_said(rng, paraphrased=0)
        if read_phrasing(phrasing, unsaid)[0] > 0.5 and (
            seen := mixer.unrelated_picture(rng, unsaid.transcript.ends[-1])
        ):
            rows.append(features(unsaid, seen))
    return logistic.fit(np.array(rows), np.arange(len(rows)) < count)


def fit_confidence(
    mixer: Mixer, inputs: SeenInputs, count: int, network: PairedPEARL, rng: np.random.Generator
) -> np.ndarray:
    features, hits = [], []
    for turn in range(count):
        case = (
            mixer.about_words(rng, watched=rng.random() < 0.3)
            if turn % 5
            else mixer.about_both(rng, long=turn % 2 == 0)
        )
        proposals = propose(network, case.evidence, inputs)
        features.append(proposal_features(case.evidence, proposals))
        hits += [iou((proposal.start, proposal.end), case.truth[0]) >= 0.5 for proposal in proposals]
    return logistic.fit(np.concatenate(features), np.array(hits))
