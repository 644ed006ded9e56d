"""Training videos with known moments, built from the clips' embeddings.

Joined clips alone would teach a network to look for cuts, and to answer "the whole video" where there are
none. So some samples are soft: one scene, in which clips show through faintly for a while.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractors.vectors import unit
from grounding.search.seen.footage import ACTION_SECONDS
from grounding.training.data.seen.clips import CaptionedClip


@dataclass(frozen=True)
class Event:
    caption: str
    embedding: np.ndarray
    span: tuple[float, float]


@dataclass(frozen=True)
class Sample:
    embeddings: np.ndarray
    """(seconds, width)"""
    events: list[Event]
    """A caption comes twice where its clip does."""
    sources: set[str]
    real: bool = True
    """Whether its pictures are the clips' own, which a soft sample's are not."""


class Sampler:
    def __init__(self, clips: Sequence[CaptionedClip]) -> None:
        self.clips = clips
        frames = np.concatenate([clip.embeddings for clip in clips])
        self.average = frames.mean(axis=0)
        self._average_sentence = np.concatenate([clip.caption_embeddings for clip in clips]).mean(axis=0)
        self._stray = unit(frames - self.average)

    def choose(self, rng: np.random.Generator, count: int) -> list[CaptionedClip]:
        """Clips from different sources. Now and then they share a category, to be harder to tell apart."""
        clips = [self.clips[index] for index in rng.permutation(len(self.clips))]
        if rng.random() < 0.2:
            category = clips[0].category
            clips.sort(key=lambda clip: clip.category != category)
        return list({clip.source: clip for clip in clips[: count + 4]}.values())[:count]

    def edited(self, rng: np.random.Generator, count: int) -> Sample:
        """About `count` clips joined by cuts: whole, trimmed to a few seconds, drawn out, or shown again."""
        chosen = [(clip, int(rng.integers(len(clip.captions)))) for clip in self.choose(rng, count)]
        if len(chosen) > 2 and rng.random() < 0.25:
            again = chosen[rng.integers(len(chosen))]
            for _ in range(rng.integers(1, 3)):
                sides = [None, *chosen, None]
                apart = [
                    i for i in range(len(chosen) + 1) if again is not sides[i] and again is not sides[i + 1]
                ]
                chosen.insert(rng.choice(apart or [0]), again)
        parts, events, start = [], [], 0
        for clip, caption in chosen:
            part, form = clip.embeddings, rng.random()
            if form < 0.25:
                length = int(rng.integers(2, 8))
                part = part[rng.integers(max(len(part) - length, 0) + 1) :][:length]
            elif form < 0.28:
                part = np.concatenate([part, part[::-1], part])
            parts.append(part)
            events.append(_event(clip, caption, start, start := start + len(part)))
        return Sample(np.concatenate(parts), events, {clip.source for clip, _ in chosen})

    def soft(self, rng: np.random.Generator, seconds: int, *, messy: bool = False) -> Sample:
        """One shot in which a few things happen, anywhere, perhaps at once, perhaps cut short by its ends.

        `messy` adds what misleads in real footage. A network learns better without it, but confidence
        fitted without it is too high.
        """
        scene, *clips = self.choose(rng, 1 + int(rng.integers(2, 6)))
        times = np.arange(seconds) + 0.5
        embeddings = np.tile(scene.embeddings[rng.integers(len(scene.embeddings))], (seconds, 1))
        events, activity = [], np.zeros(seconds)
        for clip in clips:
            length = np.clip(rng.lognormal(np.log(ACTION_SECONDS), 0.4), 2, 0.7 * seconds)
            start = rng.uniform(-length / 3, seconds - 2 * length / 3)
            start, end = max(start, 0), min(start + length, seconds)
            showing = np.clip(np.minimum(times - start, end - times) / rng.uniform(0.5, 3) + 0.5, 0, 1)
            activity = np.maximum(activity, showing)
            frames = clip.embeddings[np.arange(seconds) % len(clip.embeddings)] - self.average
            strength = np.exp(rng.uniform(np.log(0.03), np.log(0.25)))
            # What an action needs, such as a door, is in view all along.
            embeddings += rng.uniform(0, 0.4) * frames.mean(axis=0)
            caption = int(rng.integers(len(clip.captions)))
            if messy:  # It shows faintly, and at other times too, and people disagree on its bounds.
                decoy = np.roll(showing, rng.integers(seconds)) * rng.uniform(-0.5, 1.5)
                showing = 0.75 * np.maximum(showing, decoy)
                embeddings += rng.uniform(0, 0.06) * clip.caption_embeddings[caption]
                start, end = np.clip(
                    [start, end] + length * rng.normal(0, 0.12, 2).clip(-0.25, 0.25), 0, seconds
                )
            embeddings += strength * showing[:, None] * frames
            events.append(_event(clip, caption, start, end))
        # Pictures change more while something is going on.
        liveliness = np.exp(0.4 * (activity - 1) + 0.25 * _drift(rng, rng.normal(size=(seconds, 1)))[:, 0])
        noise = _drift(rng, self._stray[rng.integers(len(self._stray), size=seconds)])
        noise *= rng.uniform(0.15, 0.45) * liveliness[:, None]
        if messy:  # Blur, light and a person in view make a picture fit every sentence better or worse.
            noise += 0.02 * _drift(rng, rng.normal(size=(seconds, 1))) * unit(self._average_sentence)
        sources = {clip.source for clip in (scene, *clips)}
        return Sample(unit(unit(embeddings) + noise).astype(np.float32), events, sources, real=False)

    def absent(self, rng: np.random.Generator, sample: Sample) -> Event:
        """Of a few other clips' captions, the least like the sample's: "a man talks" is true of many."""
        others = [clip for clip in self.clips if clip.source not in sample.sources] or self.clips
        drawn = [others[index] for index in rng.integers(len(others), size=3)]
        events = [_event(clip, int(rng.integers(len(clip.captions))), 0, 0) for clip in drawn]
        own = np.array([event.embedding for event in sample.events]) - self._average_sentence
        return min(
            events, key=lambda event: (unit(own) @ unit(event.embedding - self._average_sentence)).max()
        )


def _event(clip: CaptionedClip, caption: int, start: float, end: float) -> Event:
    return Event(clip.captions[caption], clip.caption_embeddings[caption], (start, end))


def _drift(rng: np.random.Generator, shocks: np.ndarray) -> np.ndarray:
    """Independent rows -> rows of the same size that each remember the one before."""
    memory = rng.uniform(0.4, 0.9)
    for row in range(1, len(shocks)):
        shocks[row] = memory * shocks[row - 1] + np.sqrt(1 - memory**2) * shocks[row]
    return shocks
