"""What each part of indexing costs in processor time, and how far each short cut moves the embeddings.

python -m benchmarks.speed.parts VIDEO [--device cuda]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from extractors.encoders.default import picture_encoder
from extractors.media.decoding import decode_runs
from extractors.media.frames import import_decord, load_timeline, read_with_decord, read_with_pyav, runs_to
from extractors.media.probe import probe
from extractors.media.timeline import can_skip_deblocking, choose_frames, choose_glance

SIZE = (picture_encoder().side,) * 2
SAMPLE = 20


def timed(
    work: Callable[[], np.ndarray], clock: Callable[[], float] = time.process_time
) -> tuple[np.ndarray, float]:
    began = clock()
    return work(), clock() - began


def compare_readers(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Returns a picture for each second, decoded exactly and in a hurry."""
    import_decord()  # So that the import is not timed.
    media = probe(path)
    timeline = load_timeline(media)
    frames = choose_frames(timeline, media.duration, prefer_keyframes=True)
    glance = frames[choose_glance(timeline, frames, prefer_keyframes=True)]

    deblock = not can_skip_deblocking(media, timeline)

    def hurried(wanted: np.ndarray) -> np.ndarray:
        decoded = decode_runs(media, runs_to(timeline, wanted), SIZE, hurry=True, deblock=deblock)
        return np.array([each.picture for each in decoded])

    readers = {
        "decord, a frame a second": lambda: read_with_decord(media, timeline, frames, SIZE),
        "PyAV, a frame a second": lambda: read_with_pyav(media, timeline, frames, SIZE),
        "PyAV in a hurry, a frame a second": lambda: hurried(frames),
        "PyAV in a hurry, the glance": lambda: hurried(glance),
    }
    results = {name: timed(reader) for name, reader in readers.items()}
    print("| reader | frames | processor time |\n| --- | --- | --- |")
    for name, (pictures, seconds) in results.items():
        print(f"| {name} | {len(pictures)} | {seconds:.2f} s |")
    _, exact, hurry, _ = (pictures for pictures, _ in results.values())
    return exact, hurry


def compare_towers(exact: np.ndarray, hurried: np.ndarray, device: str) -> None:
    sample = np.linspace(0, len(exact) - 1, SAMPLE).astype(int)
    reference, default = picture_encoder("cpu", precision="fp32"), picture_encoder(device)
    ways = [(reference, exact, ""), (default, exact, ""), (default, hurried, ", decoded in a hurry")]
    print("\n| image tower | a frame | mean and lowest cosine to fp32 |\n| --- | --- | --- |")
    truth = None
    for encoder, pictures, note in ways:
        encoder.load()
        clock = time.process_time if encoder.device == "cpu" else time.perf_counter
        embeddings, seconds = timed(partial(encoder.embed_images, pictures[sample]), clock)
        truth = embeddings if truth is None else truth
        cosines = (embeddings * truth).sum(axis=1)
        name = f"{encoder.settings['precision']} on {encoder.device}{note}"
        print(f"| {name} | {1000 * seconds / SAMPLE:.1f} ms | {cosines.mean():.4f}, {cosines.min():.4f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    compare_towers(*compare_readers(args.video), args.device)


if __name__ == "__main__":
    main()
