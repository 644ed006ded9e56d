"""Checks each model's output on a device against the processor's, and times both.

    python -m benchmarks.device [--device cuda] [--drawn]

With --drawn it needs no network, downloaded model or video decoder. It fails if a model disagrees.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from benchmarks.device.drawn import WHISPER, draw_i3d, draw_models
from benchmarks.device.models import every_model, photographs
from benchmarks.speed.baseline import SIDE, Baseline
from extractors.encoders.default import picture_encoder
from extractors.pictures.mosaics import embed_roughly
from extractors.runtime.device import CORES, choose_device

TOLERANCE = 0.02
"""Of the error's length to the output's. Half precision keeps about three digits."""


def timed[Result](run: Callable[[], Result]) -> tuple[Result, float]:
    """The second call's, since the first loads the model and chooses kernels."""
    run()
    began = time.perf_counter()
    return run(), time.perf_counter() - began


def relative_error(found: np.ndarray, reference: np.ndarray) -> float:
    return float(np.linalg.norm(found - reference) / np.linalg.norm(reference))


def against_baseline(device: str) -> str:
    """Ten busy minutes: 1,200 pictures and 132 close looks, or the baseline's 300 frames."""
    encoder, baseline = picture_encoder(device), Baseline(device)
    ours, theirs = photographs(1200, encoder.side), photographs(300, SIDE)

    def search() -> None:
        for batch in np.array_split(ours, range(64, len(ours), 64)):
            embed_roughly(encoder, batch)
        encoder.embed_images(ours[:132])

    seconds, baseline_seconds = timed(search)[1], timed(lambda: baseline.embed(theirs))[1]
    return f"Ten busy minutes, without decoding: {seconds:.2f} s; the baseline {baseline_seconds:.2f} s."


def whisper_folder() -> Path:
    from extractors.text.speech.whisper import SIZES  # Imports the video decoder.

    return SIZES["base"].folder()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="auto")
    parser.add_argument(
        "--drawn", action="store_true", help="random weights at the true sizes; I3D's always are"
    )
    args = parser.parse_args()
    device, wrong = choose_device(args.device), []
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    with tempfile.TemporaryDirectory() as folder:
        if args.drawn:
            draw_models(Path(folder))
            os.environ |= {"SCRUBLESS_MODELS": folder, "SCRUBLESS_CACHE": str(Path(folder, "cache"))}
        whisper = Path(folder, WHISPER) if args.drawn else whisper_folder()
        print(f"| model | error | {name}, ms | {CORES} cores in fp32, ms |\n| --- | --- | --- | --- |")
        for title, load in every_model(whisper, draw_i3d(Path(folder, "i3d.pt"))).items():
            (found, seconds), (reference, cpu_seconds) = timed(load(device)), timed(load("cpu"))
            error = relative_error(found, reference)
            wrong += [] if error <= TOLERANCE else [title]
            print(f"| {title} | {error:.1e} | {1000 * seconds:.0f} | {1000 * cpu_seconds:.0f} |", flush=True)
        print(f"\n{against_baseline(device)}")
    if wrong:
        raise SystemExit(f"These differ from the processor's by over {TOLERANCE}: {'; '.join(wrong)}.")


if __name__ == "__main__":
    main()
