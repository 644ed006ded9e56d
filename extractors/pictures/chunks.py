"""Indexing one chunk of a video: decoding its steps' pictures, and embedding those that differ."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from extractors.encoders.picture import PictureEncoder
from extractors.media.decoding import DecodeRun, decode_runs
from extractors.media.frames import load_timeline
from extractors.media.probe import Media, damaged
from extractors.media.timeline import (
    SHORT_STEPS,
    WHOLE_STEPS,
    can_skip_deblocking,
    choose_frames,
    choose_glance,
    is_heavy,
    seems_edited,
)
from extractors.pictures.likeness import same_picture, same_shot, thumbnail
from extractors.pictures.store import PictureStore, Spool
from extractors.runtime.scheduler import Check
from extractors.runtime.worker import WorkerError, stream_isolated

VERSION = 1
READ_AHEAD_STEPS = 48
UNINTERRUPTED_SECONDS = 0.5
"""Stopping a decoder kills its process, which is not worth it for a short run."""

Picture = tuple[int, np.ndarray]
Span = tuple[int, int]
"""A keyframe and the last frame to decode from it, as indices into the timeline."""


class Chunks:
    """A chunk is a run of steps that begins at a keyframe. Its values depend on nothing outside it,
    except that where `shares_shots`, the whole glance must be known before any other step.
    """

    def __init__(self, media: Media, content: str, encoder: PictureEncoder, *, exact: bool) -> None:
        self.media, self.encoder, self.exact = media, encoder, exact
        self.timeline = timeline = load_timeline(media, content)
        self.hurry = is_heavy(media, timeline) and not exact
        self._deblock = not (self.hurry and can_skip_deblocking(media, timeline))
        self.frames = choose_frames(timeline, media.duration, prefer_keyframes=self.hurry)
        self.glance = choose_glance(timeline, self.frames, prefer_keyframes=self.hurry)
        is_read_whole = exact or len(self.frames) <= WHOLE_STEPS
        self.first_look = np.arange(len(self.frames)) if is_read_whole else self.glance
        self._keyframes = timeline.keyframe_before(self.frames)
        self._edges = self._split(shortest=int(np.clip(len(self.frames) / 32, 8, 30)))
        self._locks = [threading.Lock() for _ in self._edges[1:]]
        settings = {"pictures": VERSION, "stream": media.video_stream, "hurry": self.hurry, "exact": exact}
        self._is_short = len(self.frames) <= SHORT_STEPS
        self.shares_shots = self._is_short and len(self.frames) > WHOLE_STEPS and not exact
        self._finishes_stretches = self._is_short and seems_edited(timeline)
        settings |= {"shots": True} if self.shares_shots else {}
        self.store = PictureStore(
            content, encoder.settings | settings, timeline.times, len(self.frames), encoder.width
        )
        self._size = (encoder.side, encoder.side)
        self.spool = Spool(encoder.side)
        self._tokens: dict[int, np.ndarray] = {}
        self._batch_steps = 4 if encoder.device == "cpu" else 16

    def group(self, steps: np.ndarray) -> list[np.ndarray]:
        """Sorted steps, split by chunk."""
        return [part for part in np.split(steps, np.searchsorted(steps, self._edges[1:-1])) if len(part)]

    def unmeasured(self, steps: np.ndarray) -> list[Span]:
        """What is still to decode to know every change from the step before the first up to the last."""
        first = self.frames[steps[0] - 1] if steps[0] else self.frames[0]
        unknown = np.flatnonzero(self.store.changes[first + 1 : self.frames[steps[-1]] + 1] < 0) + first + 1
        if not len(unknown):
            return []
        last = self.frames[np.searchsorted(self.frames, unknown[-1])]
        return [(int(self.timeline.keyframe_before(unknown[0] - 1)), int(last))]

    def measure(self, steps: np.ndarray, check: Check) -> None:
        with self._locks[self._chunk(steps[0])]:
            deque(self._decode(self.unmeasured(steps), check), maxlen=0)
            self.store.save(steps)

    def compute(self, steps: np.ndarray, check: Check, *, measure: bool = False) -> None:
        """Makes steps of one chunk known, and with them the glances whose embeddings they may share."""
        chunk = self._chunk(steps[0])
        glance = self.glance[(self.glance >= self._edges[chunk]) & (self.glance <= steps[-1])]
        with self._locks[chunk]:
            check()
            missing = [step for step in np.union1d(steps, glance).tolist() if self.store.sources[step] < 0]
            spans = self._spans([step for step in missing if step not in self.spool])
            if measure:
                # Up to the next chunk's first step. The chunk before does the same for this one's.
                spans += self.unmeasured(np.minimum(steps + 1, len(self.frames) - 1))
            with closing(self._decode(spans, check)) as decoded:
                pictures = self._pictures(missing, decoded)
                while batch := dict(islice(pictures, self._batch_steps)):
                    check()  # Closing the index empties the spool, which must not pass for black pictures.
                    self._embed(batch, glance)
                    self.store.save(np.array(list(batch)))
                deque(decoded, maxlen=0)
            if spans:
                self.store.save(np.arange(self._edges[chunk], self._edges[chunk + 1]))

    def tokens(self, steps: list[int], check: Check) -> dict[int, np.ndarray]:
        """Each sorted step's patches: those kept from its embedding, or else made again."""
        found = {step: tokens for step in steps if (tokens := self._tokens.get(step)) is not None}
        missing = [step for step in steps if step not in found]
        spans = self._spans([step for step in missing if step not in self.spool])
        with closing(self._decode(spans, check)) as decoded:
            pictures = [picture for _, picture in self._pictures(missing, decoded)]
            deque(decoded, maxlen=0)
        check()
        if missing and self.encoder.regions:
            found.update(zip(missing, self.encoder.regions.tokens(np.stack(pictures)), strict=True))
        return found

    def release(self) -> None:
        """Frees what was kept for work still to come."""
        self.spool.clear()
        self._tokens = {}

    def _pictures(self, steps: list[int], decoded: Iterator[Picture]) -> Iterator[Picture]:
        """Reads well ahead of the model, so that the decoder seldom waits for it."""
        ahead: dict[int, np.ndarray] = {}
        for step in steps:
            while (
                step not in ahead
                and step not in self.spool
                and (more := dict(islice(decoded, READ_AHEAD_STEPS)))
            ):
                ahead = more
            picture = ahead[step] if step in ahead else self.spool.get(step)
            yield step, np.zeros((*self._size, 3), np.uint8) if picture is None else picture

    def _embed(self, pictures: dict[int, np.ndarray], glance: np.ndarray) -> None:
        store = self.store
        sources: dict[int, int] = {}
        for step, picture in pictures.items():
            store.thumbnails[step] = thumbnail(picture)
            if self.shares_shots and step not in glance:
                around = [*self.glance[self.glance < step][-1:], *self.glance[self.glance > step][:1]]
                source = same_shot(store.thumbnails, step, store.sources[around].tolist())
            else:
                before = [
                    sources.get(earlier, store.sources[earlier]) for earlier in glance[glance < step][-1:]
                ]
                source = None if self.exact else same_picture(store.thumbnails, step, before)
            sources[step] = step if source is None else source
        if own := [step for step, source in sources.items() if step == source]:
            store.embeddings[own] = self._run_model(own, np.stack([pictures[step] for step in own]))
        store.embeddings[list(sources)] = store.embeddings[list(sources.values())]
        store.sources[list(sources)] = list(sources.values())

    def _run_model(self, steps: list[int], pictures: np.ndarray) -> np.ndarray:
        """A short video may turn out to be one scene, and then its close-ups need the patches."""
        regions = self.encoder.regions
        if not (self._is_short and regions):
            return self.encoder.embed_images(pictures)
        tokens = regions.tokens(pictures)
        self._tokens |= {
            step: rows for step, rows in zip(steps, tokens, strict=True) if step in self.first_look
        }
        return regions.pool(tokens)

    def _spans(self, steps: list[int]) -> list[Span]:
        """Neighbouring steps are decoded straight through, which measures the changes between them too."""
        chosen = set(steps)
        return [(self._keyframes[step - (step - 1 in chosen)], self._decode_until(step)) for step in steps]

    def _decode_until(self, step: int) -> int:
        """In a short, edited video a close look would soon come for the rest of a half-decoded stretch."""
        first, end = np.searchsorted(self._keyframes, self._keyframes[step] + np.array([0, 1]))
        is_worth_finishing = self._finishes_stretches and step - first >= max(3, (end - first) / 2)
        return self.frames[min(end, len(self.frames) - 1) if is_worth_finishing else step]

    def _decode(self, spans: list[Span], check: Check) -> Generator[Picture, None, None]:
        """Yields every step on the way, spools the unknown, and notes the changes between the frames."""
        if not spans:
            return
        stamps, changes = self.timeline.stamps, self.store.changes
        merged = _merge(spans)
        runs = [
            DecodeRun(int(stamps[key]), self._stamps_within(key, last), int(stamps[last]))
            for key, last in merged
        ]
        starts = np.array([key for key, _ in merged])
        reached, began = 0, time.monotonic()
        try:
            for decoded in stream_isolated(
                decode_runs, self.media, runs, self._size, self.hurry, self._deblock
            ):
                frame = int(np.searchsorted(stamps, decoded.stamp))
                first = max(reached, starts[starts <= frame][-1]) + 1
                changes[first : frame + 1] = [
                    decoded.changes.get(stamp, 0) for stamp in stamps[first : frame + 1]
                ]
                reached = frame
                for step in range(*np.searchsorted(self.frames, [frame, frame + 1])):
                    if decoded.picture is not None:
                        if self.store.sources[step] < 0:
                            self.spool.put(step, decoded.picture)
                        yield step, decoded.picture
                if time.monotonic() > began + UNINTERRUPTED_SECONDS:
                    check()
        except WorkerError:
            raise damaged(self.media.path) from None
        for key, last in merged:  # What could not be decoded is not tried again.
            np.maximum(changes[key + 1 : last + 1], 0, out=changes[key + 1 : last + 1])

    def _stamps_within(self, first: int, last: int) -> tuple[int, ...]:
        """Every step's frame is decoded whether needed or not, so that the changes never vary."""
        frames = self.frames[slice(*np.searchsorted(self.frames, [first, last + 1]))]
        return tuple(self.timeline.stamps[np.unique(frames)].tolist())

    def _split(self, shortest: int) -> np.ndarray:
        edges = [0]
        for step in np.flatnonzero(np.diff(self._keyframes)) + 1:
            if step - edges[-1] >= shortest:
                edges.append(int(step))
        return np.array([*edges, len(self.frames)])

    def _chunk(self, step: int) -> int:
        return int(np.searchsorted(self._edges, step, "right")) - 1


def _merge(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for key, last in sorted(spans):
        if merged and key <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], last))
        else:
            merged.append((key, last))
    return merged
