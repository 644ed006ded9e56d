"""Training videos with known moments, put together from the embeddings of real ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractors.vectors import unit
from grounding.spans import joined
from grounding.training.data.seen.sources import WHOLE, Event, Sample

ABSENT = 0.22
"""The share of the made-up queries that ask for something else."""
NOWHERE = np.zeros((0, 2))

Piece = tuple[Sample, range]
"""Some consecutive pictures of a video."""


def edit(pieces: Sequence[Piece], asked: Sequence[tuple[Sample, Event]]) -> Sample:
    """Joins the pieces by cuts. An event happens wherever a piece of its own video shows it."""
    seconds = [np.diff(video.borders[rows.start : rows.stop + 1]) for video, rows in pieces]
    starts = np.cumsum([0, *map(np.sum, seconds)])
    events = []
    for owner, event in asked:
        parts = [
            event.windows.clip(*video.borders[[rows.start, rows.stop]]) - video.borders[rows.start] + start
            for (video, rows), start in zip(pieces, starts, strict=False)
            if video is owner
        ]
        windows = joined(np.vstack([NOWHERE, *parts]))
        # What is left of a label that overshot its cut is no moment.
        events.append(replace(event, windows=windows[np.diff(windows)[:, 0] > 0.27]))
    return Sample(
        np.r_[0, np.cumsum(np.concatenate(seconds))],
        np.concatenate([np.r_[True, video.cuts[rows.start + 1 : rows.stop]] for video, rows in pieces]),
        np.concatenate([video.embeddings[rows.start : rows.stop] for video, rows in pieces]),
        events,
    )


def some_of(rng: np.random.Generator, rows: range, length: int) -> range:
    first = int(rng.integers(max(len(rows) - length, 0) + 1))
    return rows[first : first + length]


def backwards(sample: Sample) -> Sample:
    end = sample.borders[-1]
    events = [replace(event, windows=end - event.windows[::-1, ::-1]) for event in sample.events]
    return Sample(
        end - sample.borders[::-1], np.r_[True, sample.cuts[:0:-1]], sample.embeddings[::-1], events
    )


def slowed(sample: Sample, factor: float) -> Sample:
    events = [replace(event, windows=factor * event.windows) for event in sample.events]
    return replace(sample, borders=factor * sample.borders, events=events)


def recut(rng: np.random.Generator, video: Sample, others: Sequence[Sample], queries: int) -> Sample:
    """A labelled video as it is, cropped, with its shots shuffled and some left out, or among others."""
    everything, shots, form = range(len(video.cuts)), video.shots, rng.random()
    pieces: list[Piece] = [(video, everything)]
    chosen = [video.events[index] for index in rng.permutation(len(video.events))[:queries]]
    if form < 0.3 and len(everything) > 20:
        pieces = [(video, some_of(rng, everything, int(rng.uniform(0.4, 1) * len(everything))))]
    elif form < 0.5 and len(shots) > 8:
        scenes = np.array_split(np.arange(len(shots)), rng.integers(3, 9))
        order = rng.permutation(len(scenes))[: len(scenes) - rng.integers(2)]
        pieces = [(video, range(shots[scenes[i][0]].start, shots[scenes[i][-1]].stop)) for i in order]
    elif form > 0.85 and (specific := [one for one in chosen if len(one.text.split()) > 3]):
        chosen = specific  # Other videos may well show "a man".
        for index in rng.integers(len(others), size=rng.integers(1, 12)):
            if others[index].origin != video.origin:
                pieces.insert(rng.integers(2) * len(pieces), (others[index], range(len(others[index].cuts))))
    sample = slowed(edit(pieces, [(video, event) for event in chosen]), rng.lognormal(0, 0.15))
    return backwards(sample) if rng.random() < 0.4 else sample


class Sampler:
    """Makes videos out of captioned clips."""

    def __init__(self, clips: Sequence[Sample]) -> None:
        self.clips = clips
        pictures = np.concatenate([clip.embeddings for clip in clips])
        self.average = pictures.mean(axis=0)
        self._average_sentence = np.mean([one.embedding for clip in clips for one in clip.captions], axis=0)
        self._stray = unit(pictures - self.average)
        looks = unit(
            np.array([clip.embeddings[:, WHOLE].mean(axis=0) for clip in clips]) - self.average[WHOLE]
        )
        self._nearest = np.argsort(-looks @ looks.T, axis=1)

    def choose(self, rng: np.random.Generator, count: int, *, alike: bool = False) -> list[Sample]:
        """Clips from different sources. Those that are alike are harder to tell apart."""
        nearest = self._nearest[rng.integers(len(self.clips))]
        order = rng.permutation(nearest[: 5 * count + 10] if alike else nearest)[: count + 4]
        return list({self.clips[index].origin: self.clips[index] for index in order}.values())[:count]

    def scenes(self, rng: np.random.Generator, count: int, queries: int) -> Sample:
        """About `count` clips joined by cuts: whole, trimmed to a few seconds, drawn out, or shown again."""
        clips = self.choose(rng, count, alike=rng.random() < 0.15)
        order = list(clips)
        if len(clips) > 2 and rng.random() < 0.3:
            for _ in range(rng.integers(1, 4)):
                order.insert(rng.integers(len(order) + 1), clips[0])
        pieces: list[Piece] = []
        for clip in order:
            rows, form = range(len(clip.cuts)), rng.random()
            if form < (0.35 if count > 12 else 0.15):
                rows = some_of(rng, rows, int(rng.integers(3, 10)))
            pieces += [(clip, rows)] * (int(rng.integers(3, 10)) if form > 0.985 else 1)
        return self._ask(rng, pieces, [(clip, _caption(rng, clip)) for clip in clips[:queries]])

    def montage(self, rng: np.random.Generator, queries: int) -> Sample:
        """Short shots, as in a trailer. Of a clip that is asked for, only those that fit its caption best."""
        clips = self.choose(rng, int(rng.integers(5, 22)), alike=rng.random() < 0.6)
        asked = [(clip, _caption(rng, clip)) for clip in clips]
        pieces: list[Piece] = []
        for clip, caption in asked:
            cosines = clip.embeddings[:, WHOLE] @ caption.embedding
            fits = np.array([cosines[shot].mean() for shot in clip.shots])
            fitting = [clip.shots[index] for index in np.flatnonzero(fits >= fits.max() - 0.025)]
            for index in rng.integers(len(fitting), size=min(rng.geometric(0.6), 8)):
                pieces.append((clip, some_of(rng, fitting[index], int(rng.lognormal(1.0, 0.7)) + 1)))
        sample = self._ask(rng, [pieces[index] for index in rng.permutation(len(pieces))], asked[:queries])
        # The clips have a picture every 2/3 s, and most videos every 1/2 s.
        return slowed(sample, rng.uniform(0.6, 1))

    def stills(self, rng: np.random.Generator, queries: int) -> Sample:
        """A slide show: single pictures, each held for any time and perhaps shown again."""
        asked, usual = [], rng.lognormal(1.6, 1)
        for clip in self.choose(rng, int(rng.lognormal(1.8, 0.7)) + 1):
            caption, seconds = _caption(rng, clip), max(usual * rng.lognormal(0, 0.9), 0.3)
            best = clip.embeddings[None, (clip.embeddings[:, WHOLE] @ caption.embedding).argmax()]
            still = replace(clip, borders=np.array([0, seconds]), cuts=np.ones(1, bool), embeddings=best)
            asked.append((still, replace(caption, windows=still.borders[None])))
        pieces = [(still, range(1)) for still, _ in asked for _ in range(rng.geometric(0.7))]
        return self._ask(rng, [pieces[index] for index in rng.permutation(len(pieces))], asked[:queries])

    def one_view(self, rng: np.random.Generator) -> Sample:
        """One shot in which a few things show through faintly, perhaps at once, perhaps several times.

        Joined clips alone would teach a network to answer "the whole video" where there are no cuts.
        """
        scene, *clips = self.choose(rng, 1 + int(rng.integers(2, 6)))
        count = int(np.clip(rng.lognormal(np.log(66), 0.5), 12, 300))
        times, seconds = (np.arange(count) + 0.5) / 2, count / 2
        embeddings = np.tile(scene.embeddings[rng.integers(len(scene.cuts))], (count, 1, 1))
        events, activity = [], np.zeros(count)
        for clip in clips:
            strength = np.exp(rng.uniform(np.log(0.04), np.log(0.35)))
            is_brief = strength > 0.12 and rng.random() < 0.5
            lengths = rng.lognormal(
                np.log(2.5 if is_brief else 7.5), 0.4, rng.geometric(0.45 if is_brief else 0.85)
            )
            lengths = lengths.clip(1, 0.7 * seconds)
            starts = rng.uniform(-lengths / 3, seconds - 2 * lengths / 3)
            windows = joined(np.column_stack([starts, starts + lengths]).clip(0, seconds))
            depth = np.minimum(times[:, None] - windows[:, 0], windows[:, 1] - times[:, None]).max(axis=1)
            showing = np.clip(depth / (0.5 if is_brief else rng.uniform(0.5, 3)) + 0.5, 0, 1)
            activity = np.maximum(activity, showing)
            shown = clip.embeddings[np.arange(count) % len(clip.cuts)] - self.average
            # What an action needs, such as a door, is in view all along.
            embeddings += rng.uniform(0, 0.4) * shown.mean(axis=0) + strength * showing[:, None, None] * shown
            caption = _caption(rng, clip)
            embeddings += rng.uniform(0.02, 0.07) * caption.embedding  # The room suits what is done in it.
            events.append(replace(caption, windows=windows))
        # Pictures change more while something is going on.
        liveliness = np.exp(0.4 * (activity - 1) + 0.25 * _drift(rng, rng.normal(size=count)))
        noise = _drift(rng, self._stray[rng.integers(len(self._stray), size=count)])
        noise *= rng.uniform(0.15, 0.45) * liveliness[:, None, None]
        events += [self.absent(rng, events, [scene, *clips])] * (rng.random() < 3 * ABSENT)
        return Sample(
            np.arange(count + 1) / 2,
            np.arange(count) == 0,
            unit(unit(embeddings) + noise).astype(np.float32),
            events,
        )

    def absent(self, rng: np.random.Generator, events: Sequence[Event], shown: Sequence[Sample]) -> Event:
        """Of a few other clips' queries, the least like those shown: "a man talks" is true of many."""
        origins = {clip.origin for clip in shown}
        others = [clip for clip in self.clips if clip.origin not in origins] or self.clips
        queries = [
            others[index].captions + others[index].events
            for index in rng.integers(len(others), size=2 + (len(shown) + len(events)) // 8)
        ]
        drawn = [some[rng.integers(len(some))] for some in queries]
        known = [*events, *(caption for clip in shown for caption in clip.captions[:1])]
        own = unit(np.array([one.embedding for one in known]) - self._average_sentence)
        return replace(
            min(drawn, key=lambda one: (own @ unit(one.embedding - self._average_sentence)).max()),
            windows=NOWHERE,
        )

    def _ask(
        self, rng: np.random.Generator, pieces: list[Piece], asked: list[tuple[Sample, Event]]
    ) -> Sample:
        """Now and then the query is something else, or a picture."""
        shown = [clip for clip, _ in pieces]
        for index, (clip, caption) in enumerate(asked):
            form, is_picture = rng.random(), rng.random() < 0.05
            if is_picture:
                owner = self.clips[int(rng.integers(len(self.clips)))] if form < ABSENT else clip
                picture = owner.embeddings[rng.integers(len(owner.cuts)), WHOLE]
                blurred = unit(
                    picture + rng.uniform(0, 0.6) * self._stray[rng.integers(len(self._stray)), WHOLE]
                )
                asked[index] = (
                    owner,
                    Event("", blurred.astype(np.float32), owner.borders[None, [0, -1]], True),
                )
            elif form < ABSENT:
                asked[index] = clip, self.absent(rng, [caption], shown)
        return edit(pieces, asked)


def _caption(rng: np.random.Generator, clip: Sample) -> Event:
    return clip.captions[rng.integers(len(clip.captions))]


def _drift(rng: np.random.Generator, shocks: np.ndarray) -> np.ndarray:
    """Independent rows -> rows of the same size that each remember the one before."""
    memory = rng.uniform(0.6, 0.95)
    for row in range(1, len(shocks)):
        shocks[row] = memory * shocks[row - 1] + np.sqrt(1 - memory**2) * shocks[row]
    return shocks
