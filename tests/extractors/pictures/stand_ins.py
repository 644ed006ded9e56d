"""Videos whose shots are known, and an encoder that costs nothing and counts its passes."""

from fractions import Fraction

import av
import cv2
import numpy as np

from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from extractors.vectors import unit
from tests.tiny_encoder import TinyEncoder

WIDTH, HEIGHT = 128, 72


class Counter(TinyEncoder):
    """As in a real encoder, each patch is coloured by the rest of its picture."""

    def __init__(self, before=lambda passes: None, *, regions=True):
        super().__init__(regions=regions)
        self.pictures, self.before = [], before

    @property
    def passes(self):
        return len(self.pictures)

    def tokens(self, pictures):
        self.before(self.passes)
        self.pictures.extend(pictures)
        tokens = super().tokens(pictures)
        return tokens + 0.05 * tokens.mean(axis=1, keepdims=True)


def texture(seed):
    """Soft blotches, unlike those of any other seed."""
    blotches = np.random.default_rng(seed).integers(0, 256, (5, 8, 3), np.uint8)
    return cv2.resize(blotches, (WIDTH, HEIGHT), interpolation=cv2.INTER_LINEAR)


def shot(seed, frames, drift=1):
    """It slides by `drift` pixels a frame, and changes its brightness, so that no picture comes back."""
    picture = texture(seed) // 2 + 30
    return [np.roll(picture, drift * n, axis=1) + np.uint8(drift * n // WIDTH * 5) for n in range(frames)]


def shots(*frame_counts, drift=1):
    return [picture for seed, count in enumerate(frame_counts) for picture in shot(seed, count, drift)]


def write(path, pictures, fps=10, *, keyframe_seconds=4.5, size=(WIDTH, HEIGHT), numbers=None, options=None):
    """Its keyframes ignore the cuts. `numbers` place the pictures, for a variable rate."""
    options = {"preset": "ultrafast", "sc_threshold": "0", "crf": "18", **(options or {})}
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", fps, options=options)
        (stream.codec_context.width, stream.codec_context.height), stream.codec_context.gop_size = (
            size,
            round(keyframe_seconds * fps),
        )
        for number, picture in zip(numbers or range(len(pictures)), pictures, strict=True):
            planes = cv2.cvtColor(cv2.resize(picture, size), cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts, frame.time_base = number, Fraction(1, fps)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return probe(path)


def look(media, encoder=None, whole=True):
    """Also checks what holds for every video."""
    pictures = PictureIndex(media, encoder or Counter(), whole=whole).look()
    assert (pictures.borders[0], pictures.borders[-1]) == (0, media.duration)
    assert (np.diff(pictures.borders) > 0).all() and pictures.cuts[0]
    assert (pictures.borders[:-1] <= pictures.times).all() and (pictures.times < pictures.borders[1:]).all()
    return pictures


def cuts(pictures):
    return pictures.borders[:-1][pictures.cuts][1:].tolist()


def colour(picture):
    """What `Counter` gives for a picture."""
    return unit(np.r_[picture.mean(axis=(0, 1)), 1])
