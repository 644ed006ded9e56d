"""Training videos for PEARL: queries about the words, the picture and both."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from extractors.encoders.picture import PictureEncoder
from extractors.encoders.sentences import Sentences
from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence, query_tokens, wanted_by_pearl
from grounding.search.said.transcript import Transcript
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence
from grounding.search.seen.footage import Footage
from grounding.training.data.said.recordings import LabelledQuery, Recording
from grounding.training.data.said.transcripts import LabelledTranscript, Transcripts
from grounding.training.data.seen.clips import CaptionedClip, embed_cached
from grounding.training.data.seen.samples import Event, Sample, Sampler
from grounding.training.data.seen.videos import ClipVideos
from grounding.vocabulary import Vocabulary

PARAPHRASED, OTHER_LANGUAGE = 0.05, 0.07
MENTIONED = 0.3
"""How often the talk over a picture query speaks of the same thing, at any time."""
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
    span: tuple[float, float]


@dataclass(frozen=True)
class Pairing:
    """A query that fits both a scene and a line."""

    clip: CaptionedClip
    line: Line
    query: Line
    seen_embedding: np.ndarray


class PearlClipVideos(ClipVideos):
    def __init__(
        self,
        clips: Sequence[CaptionedClip],
        encoder: PictureEncoder,
        sentences: Sentences,
        bank: np.ndarray,
        soft: float,
    ) -> None:
        super().__init__(Sampler(clips), encoder, Vocabulary([""]), bank.astype(np.float32), soft)
        self.sentences = sentences

    def wanted(self, event: Event) -> EncodedQuery:
        return wanted_by_pearl(super().wanted(event), self.sentences, event.caption)


class Mixer:
    """Puts talk and pictures together. What it draws depends only on the generator that is passed in."""

    def __init__(self, transcripts: Transcripts, videos: PearlClipVideos) -> None:
        self.transcripts, self.videos, self.sentences = transcripts, videos, videos.sentences
        captions = [caption for clip in videos.sampler.clips for caption in clip.captions]
        self._captions = dict(zip(captions, self.sentences.embed_lines(captions), strict=True))
        self._other_captions = {
            caption: [other for other in clip.captions if other != caption] or [caption]
            for clip in videos.sampler.clips
            for caption in clip.captions
        }

    def about_words(self, rng: np.random.Generator, *, watched: bool) -> LabelledEvidence:
        transcript, ask = self._paraphrase(rng) if rng.random() < PARAPHRASED else self.transcripts.ask(rng)
        query, embedding, duration = ask.query, ask.embedding, transcript.recording.duration
        translated = rng.random() < OTHER_LANGUAGE
        seen = self._unrelated_picture(rng, duration) if watched else None
        if translated:  # As if in another language: no word matches, and the meaning is a little off.
            noise = rng.uniform(0.2, 0.6) * unit(rng.normal(size=len(embedding)))
            query, embedding = codecs.encode(query, "rot13"), unit(embedding + noise).astype(np.float32)
        said = SaidEvidence(transcript.transcript, query, embedding)
        return LabelledEvidence(
            Evidence(duration, query_tokens(self.sentences, ask.query), said, seen), ask.span
        )

    def about_picture(
        self, rng: np.random.Generator, sample: Sample, footage: Footage, *, talking: bool
    ) -> LabelledEvidence:
        event, said = sample.events[rng.integers(len(sample.events))], None
        if talking:
            transcript = self.transcripts.about_as_long(rng, footage.duration).transcript
            if sample.real and rng.random() < MENTIONED:
                remark = rng.choice(self._other_captions[event.caption])
                anywhere = [np.array([0, footage.duration])]
                transcript = self._say_in(
                    rng, (remark, self._captions[remark]), anywhere, footage.duration, (3, 6)
                )
            said = SaidEvidence(transcript, event.caption, self._captions[event.caption])
        return self._shown(event, footage, said)

    def about_both(self, rng: np.random.Generator, *, long: bool = False) -> LabelledEvidence:
        """The scene and the line are together once. Mostly each also comes again without the other."""
        pairing = self._pairings[rng.integers(len(self._pairings))]
        others = self.videos.sampler.choose(rng, 70 if long else int(rng.integers(3, 9)))
        scenes = [pairing.clip] * (1 + (rng.random() < 0.75))
        scenes += [clip for clip in others if clip is not pairing.clip]
        order = rng.permutation(len(scenes))
        parts = [scenes[index].embeddings[: rng.integers(6, 40)] for index in order]
        borders = np.cumsum([0, *map(len, parts)])
        target, decoy = (borders[place : place + 2] for place in np.argsort(order)[[0, -1]])

        transcript = self._say_in(rng, pairing.line, [target, decoy], borders[-1], LINE_SECONDS)
        said = SaidEvidence(transcript, *pairing.query)
        event = Event(pairing.query[0], pairing.seen_embedding, tuple(target))
        return self._shown(event, self.videos.watch(rng, Sample(np.concatenate(parts), [event], set())), said)

    def never_said(self, rng: np.random.Generator) -> SaidEvidence:
        while True:
            (transcript, _), (other, ask) = self.transcripts.ask(rng), self.transcripts.ask(rng)
            if rng.random() < 0.2:
                caption = self.videos.sampler.choose(rng, 1)[0].captions[0]
                return SaidEvidence(transcript.transcript, caption, self._captions[caption])
            if self.transcripts.unrelated(transcript, other):
                return SaidEvidence(transcript.transcript, ask.query, ask.embedding)

    def _shown(self, event: Event, footage: Footage, said: SaidEvidence | None) -> LabelledEvidence:
        wanted = self.videos.wanted(event)
        return LabelledEvidence(
            Evidence(footage.duration, wanted.tokens, said, SeenEvidence(footage, wanted)), event.span
        )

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
        clips = self.videos.sampler.choose(rng, int(rng.integers(3, 25)))
        times = np.cumsum(rng.uniform([0, 1.5], [rng.uniform(0.1, 8), 6], (len(clips), 2))).reshape(-1, 2)
        lines = [rng.choice(clip.captions[1:] or clip.captions) for clip in clips]
        cues = [Cue(start, end, f"{line}.") for (start, end), line in zip(times, lines, strict=True)]
        rows = np.stack([self._captions[line] for line in lines])
        asked = rng.integers(len(clips))
        query = clips[asked].captions[0]
        ask = LabelledQuery(query, self._captions[query], tuple(times[asked]))
        return self.transcripts.prepare(Recording(0, times[-1, 1] + 2, cues, rows, [ask])), ask

    def _unrelated_picture(self, rng: np.random.Generator, seconds: float) -> SeenEvidence | None:
        """Against unrelated footage, any spoken query does as well as the true one."""
        if not (long_enough := [one for one in self._footages if one.duration >= seconds]):
            return None
        footage = long_enough[rng.integers(min(len(long_enough), 6))]
        embedding = self._asked_of_pictures[rng.integers(len(self._asked_of_pictures))]
        if rng.random() < 0.3:  # The picture is on the subject throughout, like a screencast.
            embedding = embedding + rng.uniform(0, 0.12) * unit(footage.embeddings.mean(axis=0))
        return SeenEvidence(footage, EncodedQuery(embedding.astype(np.float32), np.zeros(0), np.zeros(0)))

    @cached_property
    def _footages(self) -> list[Footage]:
        rng, sampler, footages = np.random.default_rng(1), self.videos.sampler, []
        lengths = np.geomspace(15, 700, len(self.transcripts.whole) // 3 + 6).astype(int)
        for seconds in [*lengths, 4500, 4500]:
            sample = (
                sampler.soft(rng, seconds) if rng.random() < 0.3 else sampler.edited(rng, seconds // 8 + 2)
            )
            footages.append(self.videos.watch(rng, replace(sample, embeddings=sample.embeddings[:seconds])))
        return sorted(footages, key=lambda footage: footage.duration)

    @cached_property
    def _asked_of_pictures(self) -> np.ndarray:
        rng, transcripts = np.random.default_rng(2), self.transcripts
        return embed_cached(self.videos.encoder, [transcripts.ask(rng)[1].query for _ in transcripts.whole])

    @cached_property
    def _pairings(self) -> list[Pairing]:
        """Each clip with a line from a transcript, and some with a narrator's line that describes them."""
        rng, clips = np.random.default_rng(3), self.videos.sampler.clips
        pairings, lines, queries = [], [], []
        for clip in clips:
            recording = self.transcripts.pick(rng).recording
            fitting = [index for index, cue in enumerate(recording.cues) if 4 <= len(cue.text.split()) <= 16]
            index = rng.choice(fitting or [0])
            text = recording.cues[index].text
            lines.append((text, recording.embeddings[index]))
            queries.append(
                rng.choice(TOGETHER).format(scene=rng.choice(clip.captions), line=text.rstrip(".,"))
            )
            if rng.random() < 0.25:
                line, query = ((clip.captions[n], self._captions[clip.captions[n]]) for n in (-1, 0))
                pairings.append(Pairing(clip, line, query, clip.caption_embeddings[0]))
        said = zip(queries, self.sentences.embed_lines(queries), strict=True)
        return [*pairings, *map(Pairing, clips, lines, said, embed_cached(self.videos.encoder, queries))]
