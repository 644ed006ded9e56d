"""What each part of indexing costs in processor time, and how far each short cut moves the embeddings.

python -m benchmarks.speed.parts VIDEO [--device cuda]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from extractors.encoders.default import picture_encoder
from extractors.media.decoding import frames_from
from extractors.media.frames import load_timeline, read_with_pyav
from extractors.media.probe import Media, probe
from extractors.media.seeking import open_video
from extractors.pictures.mosaics import embed_roughly
from extractors.pictures.scanning import Stretch, Taken, from_jpeg, scan, stretches

SIDE = picture_encoder().side
SAMPLE = 20


def timed[T](work: Callable[[], T], clock: Callable[[], float] = time.process_time) -> tuple[T, float]:
    began = clock()
    return work(), clock() - began


def decode_all(media: Media, first: Stretch) -> int:
    with open_video(media) as (container, stream):
        stream.codec_context.thread_count = 1
        return sum(1 for _ in frames_from(media, container, stream, first.keyframe))


def scan_all(media: Media, runs: list[Stretch]) -> list[Taken]:
    return [item for stretch in runs for item in scan(media, stretch, SIDE) if isinstance(item, Taken)]


def compare_readers(media: Media) -> list[Taken]:
    """Returns the pictures that the index takes."""
    runs = stretches(media, load_timeline(media))
    frames, decoding = timed(partial(decode_all, media, runs[0]))
    exact, deblocked = timed(partial(scan_all, media, [replace(one, deblock=True) for one in runs]))
    taken, scanning = timed(partial(scan_all, media, runs))
    print("| work | gives | processor time |\n| --- | --- | --- |")
    print(f"| decoding alone | {frames} frames | {decoding:.2f} s |")
    print(f"| the scan, with deblocking | {len(exact)} pictures | {deblocked:.2f} s |")
    print(f"| the scan, as the index does it | {len(taken)} pictures | {scanning:.2f} s |")
    return taken


def compare_towers(media: Media, taken: list[Taken], device: str) -> None:
    sample = [taken[row] for row in np.unique(np.linspace(0, len(taken) - 1, SAMPLE).astype(int))]
    timeline = load_timeline(media)
    frames = timeline.shown_at(np.array([one.time for one in sample]))
    exact = read_with_pyav(media, timeline, frames, (SIDE, SIDE))
    stored = np.stack([from_jpeg(one.jpeg) for one in sample])
    reference, default = picture_encoder("cpu", precision="fp32"), picture_encoder(device)
    ways = [
        (reference, partial(reference.embed_images, exact), ""),
        (default, partial(default.embed_images, exact), ""),
        (default, partial(default.embed_images, stored), ", the index's pictures"),
        (default, partial(embed_roughly, default, stored), ", those in mosaics"),
    ]
    print("\n| image tower | a picture | mean and lowest cosine to fp32 |\n| --- | --- | --- |")
    truth = None
    for encoder, embed, note in ways:
        encoder.load()
        clock = time.process_time if encoder.device == "cpu" else time.perf_counter
        embeddings, seconds = timed(embed, clock)
        truth = embeddings if truth is None else truth
        cosines, each = (embeddings * truth).sum(axis=1), seconds / len(sample)
        name = f"{encoder.settings['precision']} on {encoder.device}{note}"
        print(f"| {name} | {1000 * each:.1f} ms | {cosines.mean():.4f}, {cosines.min():.4f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    media = probe(args.video)
    compare_towers(media, compare_readers(media), args.device)


if __name__ == "__main__":
    main()
