"""Training videos for PEARL: queries about the words, the picture and both."""

import codecs
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from extractors.encoders.picture import PictureEncoder
from extractors.encoders.sentences import Sentences
from extractors.pictures.index import WHOLE_SECONDS
from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence, query_tokens, with_pearl_tokens
from grounding.search.said.transcript import Transcript
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import Footage
from grounding.training.data.said.recordings import LabelledQuery, Recording
from grounding.training.data.said.transcripts import LabelledTranscript, Transcripts
from grounding.training.data.seen.samples import NOWHERE, Piece, edit, some_of
from grounding.training.data.seen.sources import Event, Sample, embed_cached
from grounding.training.data.seen.videos import TrainingVideos

REMARKS = Path(__file__).with_name("remarks.jsonl")
"""Model-written everyday lines, each with queries that ask for it in other words."""
PARAPHRASED, OTHER_LANGUAGE = 0.07, 0.07
MENTIONED = 0.15
"""How often the talk over a picture query speaks of the same thing, at any time."""
STILL = 0.25
"""How often the footage under talk has one picture for each shot, as slides do."""
TOGETHER = (
    '{scene} while someone says "{line}"',
    "{scene} while he says {line}",
    "she says {line} while {scene}",
    'someone says "{line}" as {scene}',
    "{scene} and the narrator says {line}",
    "{line} while {scene}",
    "{scene}, {line}",
)
LINE_SECONDS = (2, 3, 4, 6, 8, 99, 99)
"""The longest fill their scene."""

Line = tuple[str, np.ndarray]
"""A sentence and its embedding."""


@dataclass(frozen=True)
class LabelledEvidence:
    evidence: Evidence
    truth: np.ndarray
    """(K, 2) the true moments: just one, unless the evidence is of the pictures alone."""


@dataclass(frozen=True)
class Pairing:
    """A query that fits both a scene and a line."""

    clip: Sample
    line: Line
    query: Line
    seen_embedding: np.ndarray


class Mixer:
    """Puts talk and pictures together. What it draws depends only on the generator that is passed in."""

    def __init__(
        self, transcripts: Transcripts, videos: TrainingVideos, encoder: PictureEncoder, sentences: Sentences
    ) -> None:
        self.transcripts, self.encoder, self.sentences = transcripts, encoder, sentences
        self.videos = replace(
            videos, encode=lambda event: with_pearl_tokens(videos.encode(event), sentences, event.text)
        )
        samples = [*videos.sampler.clips, *chain.from_iterable(videos.labelled.values())]
        texts = sorted({event.text for sample in samples for event in (*sample.captions, *sample.events)})
        self.descriptions = dict(zip(texts, sentences.embed_lines(texts), strict=True))
        """Every query about a picture, with its embedding as a sentence."""
        rows = map(json.loads, REMARKS.read_bytes().splitlines())
        self.remarks: dict[str, list[str]] = {row["line"]: row["queries"] for row in rows}
        texts = [*self.remarks, *chain.from_iterable(self.remarks.values())]
        self.embeddings = self.descriptions | dict(zip(texts, sentences.embed_lines(texts), strict=True))

    def about_words(
        self, rng: np.random.Generator, *, watched: bool, paraphrased: float = PARAPHRASED
    ) -> LabelledEvidence:
        transcript, ask = self._paraphrase(rng) if rng.random() < paraphrased else self.transcripts.ask(rng)
        query, embedding, duration = ask.query, ask.embedding, transcript.recording.duration
        translated = rng.random() < OTHER_LANGUAGE
        seen = self.unrelated_picture(rng, duration) if watched else None
        if translated:  # As if in another language: no word matches, and the meaning is a little off.
            noise = rng.uniform(0.2, 0.6) * unit(rng.normal(size=len(embedding)))
            query, embedding = codecs.encode(query, "rot13"), unit(embedding + noise).astype(np.float32)
        said = SaidEvidence(transcript.transcript, query, embedding)
        return LabelledEvidence(
            Evidence(duration, query_tokens(self.sentences, ask.query), said, seen), np.array([ask.span])
        )

    def about_picture(self, rng: np.random.Generator) -> tuple[SaidEvidence, SeenEvidence]:
        """Something that is shown, in a video with talk."""
        while True:
            sample = self.videos.draw(rng)
            if shown := [event for event in sample.events if len(event.windows) and not event.is_picture]:
                break
        event, seconds = shown[rng.integers(len(shown))], sample.borders[-1]
        transcript, embedding = (
            self.transcripts.about_as_long(rng, seconds).transcript,
            self.descriptions[event.text],
        )
        if rng.random() < MENTIONED:
            texts, rows = self._described
            remark = texts[np.argsort(-rows @ embedding)[rng.integers(1, min(len(texts), 10))]]
            line = remark, self.descriptions[remark]
            transcript = self._say_in(rng, line, [np.array([0, seconds])], seconds, (3, 6))
        return SaidEvidence(transcript, event.text, embedding), self.videos.see(
            *self._watch(rng, sample), event
        )

    def about_both(self, rng: np.random.Generator, *, long: bool = False) -> LabelledEvidence:
        """The scene and the line are together once. Mostly each also comes again without the other."""
        pairing = self._pairings[rng.integers(len(self._pairings))]
        others = self.videos.sampler.choose(rng, 70 if long else int(rng.integers(3, 9)))
        scenes = [pairing.clip] * (1 + (rng.random() < 0.75))
        scenes += [clip for clip in others if clip is not pairing.clip]
        order = rng.permutation(len(scenes))
        pieces = [
            (scenes[index], some_of(rng, range(len(scenes[index].cuts)), int(rng.integers(9, 60))))
            for index in order
        ]
        sample = edit(pieces, [])
        borders = sample.borders[np.cumsum([0, *(len(rows) for _, rows in pieces)])]
        target, decoy = (borders[place : place + 2] for place in np.argsort(order)[[0, -1]])

        transcript = self._say_in(rng, pairing.line, [target, decoy], borders[-1], LINE_SECONDS)
        said, text = SaidEvidence(transcript, *pairing.query), pairing.query[0]
        seen = self.videos.see(*self._watch(rng, sample), Event(text, pairing.seen_embedding, target[None]))
        return LabelledEvidence(Evidence(borders[-1], seen.query.tokens, said, seen), target[None])

    def never_said(self, rng: np.random.Generator, *, paraphrased: float) -> SaidEvidence:
        """Asked of transcripts like those of `about_words`."""
        while True:
            is_made_up = rng.random() < paraphrased
            draw = self._paraphrase if is_made_up else self.transcripts.ask
            (transcript, _), (other, ask) = draw(rng), draw(rng)
            if rng.random() < 0.2:
                texts, rows = self._described
                index = rng.integers(len(texts))
                return SaidEvidence(transcript.transcript, texts[index], rows[index])
            if is_made_up:
                answer = next(cue.text for cue in other.recording.cues if cue.start == ask.span[0])
                is_absent = all(cue.text != answer for cue in transcript.recording.cues)
            else:
                is_absent = self.transcripts.unrelated(transcript, other)
            if is_absent:
                return SaidEvidence(transcript.transcript, ask.query, ask.embedding)

    def unrelated_picture(self, rng: np.random.Generator, seconds: float) -> SeenEvidence | None:
        """Against unrelated footage, any spoken query does as well as the true one."""
        if not (long_enough := [one for one in self._footages if one[1].duration >= seconds]):
            return None
        sample, footage = long_enough[rng.integers(min(len(long_enough), 6))]
        event = self._asked_of_pictures[rng.integers(len(self._asked_of_pictures))]
        if rng.random() < 0.3:  # The picture is on the subject throughout, like a screencast.
            embedding = event.embedding + rng.uniform(0, 0.12) * unit(footage.mean)
            event = replace(event, embedding=embedding.astype(np.float32))
        return self.videos.see(sample, footage, event)

    def _watch(self, rng: np.random.Generator, sample: Sample) -> tuple[Sample, Footage]:
        if rng.random() < STILL and len(shots := sample.shots) > 2:
            sample = Sample(
                sample.borders[[0, *(shot.stop for shot in shots)]],
                np.ones(len(shots), bool),
                sample.embeddings[[shot[len(shot) // 2] for shot in shots]],
            )
        return sample, self.videos.footage(sample, whole=sample.borders[-1] < WHOLE_SECONDS)

    def _say_in(
        self,
        rng: np.random.Generator,
        line: Line,
        scenes: list[np.ndarray],
        seconds: float,
        lengths: Sequence[int],
    ) -> Transcript:
        """The line in the first scene and mostly in the second, amid much, little or no other talk."""
        chatter, length = self.transcripts.about_as_long(rng, seconds).recording, rng.choice(lengths)
        lines = []
        for start, end in scenes[: 1 + (rng.random() < 0.8)]:
            first = start + rng.random() * max(end - start - length, 0)
            lines.append((Cue(first, min(first + length, end), line[0]), line[1]))
        density, taken = rng.choice([0, 0.3, 1, 1]), [cue for cue, _ in lines]
        for cue, row in zip(chatter.cues, chatter.embeddings, strict=True):
            if rng.random() < density and all(cue.end <= own.start or own.end <= cue.start for own in taken):
                lines.append((cue, row))
        cues, rows = zip(*sorted(lines, key=lambda line: line[0].start), strict=True)
        return Transcript(cues, np.stack(rows), self.transcripts.signposts)

    def _paraphrase(self, rng: np.random.Generator) -> tuple[LabelledTranscript, LabelledQuery]:
        """Lines that have nothing to do with each other, as in a film, and one of them put in other words."""
        count = int(rng.integers(3, 25))
        if rng.random() < 0.7:
            lines = rng.choice(list(self.remarks), count, replace=False).tolist()
            queries = [self.remarks[line] for line in lines]
        else:
            captions = [_captions(clip) for clip in self.videos.sampler.choose(rng, count)]
            lines, queries = [one[-1] for one in captions], [one[:-1] or one for one in captions]
        times = np.cumsum(rng.uniform([0, 1.5], [rng.uniform(0.1, 8), 6], (len(lines), 2))).reshape(-1, 2)
        cues = [Cue(start, end, line) for (start, end), line in zip(times, lines, strict=True)]
        rows, asked = np.stack([self.embeddings[line] for line in lines]), rng.integers(len(lines))
        query = str(rng.choice(queries[asked]))
        ask = LabelledQuery(query, self.embeddings[query], tuple(times[asked]))
        return self.transcripts.prepare(Recording(0, times[-1, 1] + 2, cues, rows, [ask])), ask

    @cached_property
    def _described(self) -> tuple[list[str], np.ndarray]:
        return list(self.descriptions), np.stack(list(self.descriptions.values()))

    @cached_property
    def _footages(self) -> list[tuple[Sample, Footage]]:
        """Shortest first."""
        rng, clips, footages = np.random.default_rng(1), self.videos.sampler.clips, []
        for seconds in [*np.geomspace(15, 700, len(self.transcripts.whole) // 3 + 6), 4500, 4500]:
            pieces: list[Piece] = []
            while seconds > 0:
                clip = clips[int(rng.integers(len(clips)))]
                pieces.append((clip, range(min(np.searchsorted(clip.borders, seconds), len(clip.cuts)))))
                seconds -= clip.borders[-1]
            footages.append(self._watch(rng, edit(pieces, [])))
        return sorted(footages, key=lambda one: one[1].duration)

    @cached_property
    def _asked_of_pictures(self) -> list[Event]:
        rng, transcripts = np.random.default_rng(2), self.transcripts
        texts = [str(transcripts.ask(rng)[1].query) for _ in transcripts.whole[::2]]
        return [Event(*pair, NOWHERE) for pair in zip(texts, embed_cached(self.encoder, texts), strict=True)]

    @cached_property
    def _pairings(self) -> list[Pairing]:
        """Each clip with a line from a transcript, and some with a narrator's line that describes them."""
        rng, clips = np.random.default_rng(3), self.videos.sampler.clips
        pairings, lines, queries = [], [], []
        for clip in clips:
            recording, captions = self.transcripts.pick(rng).recording, _captions(clip)
            fitting = [index for index, cue in enumerate(recording.cues) if 4 <= len(cue.text.split()) <= 16]
            index = rng.choice(fitting or [0])
            text = recording.cues[index].text
            lines.append((text, recording.embeddings[index]))
            queries.append(rng.choice(TOGETHER).format(scene=rng.choice(captions), line=text.rstrip(".,")))
            if rng.random() < 0.35:
                line, query = ((captions[n], self.descriptions[captions[n]]) for n in (-1, 0))
                pairings.append(Pairing(clip, line, query, clip.captions[0].embedding))
        said = zip(queries, self.sentences.embed_lines(queries), strict=True)
        return [*pairings, *map(Pairing, clips, lines, said, embed_cached(self.encoder, queries))]


def _captions(clip: Sample) -> list[str]:
    return [caption.text for caption in clip.captions]
