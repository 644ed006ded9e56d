"""Speed and word difference of Scrubless's transcription against the plain transformers pipeline in fp32.

    OMP_NUM_THREADS=2 python -m benchmarks.speed.speech FILE... [--size small] [--language en]

Both run on the CPU with OMP_NUM_THREADS threads, file by file in turn. The baseline is timed from samples to
text with its model already loaded. Scrubless is timed from file to cues on an empty cache: that includes
starting its workers, loading the model, decoding and voice detection, and leaves out only the one-time
download and conversion.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import jiwer
import numpy as np

from extractors.cache import Cache, fingerprint
from extractors.media.audio import sound_blocks
from extractors.media.probe import Media, probe
from extractors.text.speech.whisper import AUTO, SIZES, Whisper
from extractors.text.speech.windows import RATE

WORDS = jiwer.Compose(
    [
        jiwer.ToLowerCase(),
        jiwer.SubstituteRegexes({r"\W+": " "}),
        jiwer.Strip(),
        jiwer.ReduceToListOfListOfWords(),
    ]
)


@dataclass
class Timing:
    text: str
    wall_seconds: float
    cpu_seconds: float


def timed(transcribe: Callable[[], str]) -> Timing:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])  # Finished workers count too.
    text = transcribe()
    return Timing(text, time.perf_counter() - wall, sum(os.times()[:4]) - cpu)


@cache
def plain_pipeline(size: str) -> Any:
    import torch
    from transformers import pipeline

    model = SIZES[size]
    return pipeline(
        "automatic-speech-recognition", model.repo, revision=model.revision, dtype=torch.float32, device="cpu"
    )


def run_baseline(media: Media, size: str, language: str | None) -> Timing:
    samples = np.concatenate(list(sound_blocks(media, RATE)), axis=1)[0]
    transcribe = partial(plain_pipeline(size), return_timestamps=True, generate_kwargs={"language": language})
    return timed(lambda: transcribe(samples)["text"])


def run_scrubless(media: Media, size: str) -> Timing:
    whisper = Whisper("cpu", size=size)
    whisper.prepare(size)
    with tempfile.TemporaryDirectory() as empty:
        whisper.cache = Cache(Path(empty))
        return timed(lambda: " ".join(cue.text for cue in whisper.transcribe(media)))


def report(name: str, seconds: float, baseline: list[Timing], ours: list[Timing]) -> None:
    words = jiwer.process_words([run.text for run in baseline], [run.text for run in ours], WORDS, WORDS)
    columns = [name, f"{seconds:.0f}", str(sum(map(len, words.references))), f"{words.wer:.1%}"]
    for clock in ("wall_seconds", "cpu_seconds"):
        slow, fast = (sum(getattr(run, clock) for run in runs) for runs in (baseline, ours))
        columns.append(f"{slow:.1f} / {fast:.1f} = {slow / fast:.1f}x")
    print("|", " | ".join(columns), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--size", default=AUTO[0], choices=SIZES)
    parser.add_argument("--language", help="tells the baseline, and only it, the language")
    parser.add_argument("--baseline", type=Path, help="keeps the baseline's runs here, and reuses them")
    args = parser.parse_args()

    kept = json.loads(args.baseline.read_text()) if args.baseline and args.baseline.exists() else {}
    files, baseline, ours = [probe(path) for path in args.files], [], []
    print("| file | seconds | words | differing | wall seconds, baseline / ours | CPU seconds |")
    print("| --- " * 6 + "|")
    for media in files:
        key = f"{args.size} {args.language} {fingerprint(media.path)}"
        kept[key] = kept.get(key) or asdict(run_baseline(media, args.size, args.language))
        if args.baseline:
            args.baseline.write_text(json.dumps(kept))
        baseline.append(Timing(**kept[key]))
        ours.append(run_scrubless(media, args.size))
        report(media.path.name, media.duration, baseline[-1:], ours[-1:])
    report("all", sum(media.duration for media in files), baseline, ours)


if __name__ == "__main__":
    main()
