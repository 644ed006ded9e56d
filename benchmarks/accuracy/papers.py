"""The papers' networks on CLIP features of Charades-STA: the figures and the claims in docs/papers.md.

    python -m benchmarks.accuracy.papers DATA --jobs 16

DATA holds train.jsonl, val.jsonl, test.jsonl and features/ (a row a second). Each run takes one CPU core, but
those at the papers' sizes, which need a GPU. Finished runs are kept under --out and not repeated.
"""

import argparse
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from extractors.files import write_atomically
from grounding.checkpoint import Checkpoint
from grounding.evaluation.labels import Label, read_labels
from grounding.evaluation.metrics import Prediction, bootstrap, top_ious
from grounding.example import collate
from grounding.spans import DECODERS
from grounding.training.data.features import PaperData, Reader
from grounding.training.data.request import DataRequest
from grounding.training.recipe import read_recipe
from grounding.training.train import train


@dataclass(frozen=True)
class Experiment:
    group: str
    recipe: str
    overrides: str = ""
    seeds: int = 1


HINTS = "data.feature_gain=0.2 data.change_gain=6 data.clock_gain=2"
"""Right for Charades, but left out of the recipes: they slow the learning of what things look like."""
HINTED_GMU = f"{HINTS} network.min_iou=0.2 network.clip_weight=10 network.masked_word_weight=0.05"
HINTED_PEARL = f"{HINTS} data.max_steps=16"

EXPERIMENTS = {
    "GMU, paper's size": Experiment("full", "gmu-charades", "training.precision=bf16 training.epochs=12"),
    "PEARL, paper's size": Experiment("full", "pearl-charades"),
    "GMU": Experiment("small", "gmu-small", HINTED_GMU, seeds=3),
    "PEARL": Experiment("small", "pearl-small", HINTED_PEARL, seeds=3),
    "GMU, no video": Experiment("small", "gmu-small", f"{HINTED_GMU} data.blind=true"),
    "PEARL, no video": Experiment("small", "pearl-small", f"{HINTED_PEARL} data.blind=true"),
    "plain GMU": Experiment("ablations", "gmu-small", seeds=3),
    "plain PEARL": Experiment("ablations", "pearl-small", seeds=3),
    "GMU, not generation-guided": Experiment("ablations", "gmu-small", "network.generation_guided=false"),
    "GMU, separate encoders": Experiment("ablations", "gmu-small", "network.shared_encoders=false"),
    "GMU, no L_BL": Experiment("ablations", "gmu-small", "network.boundary_weight=0"),
    "GMU, no L_CE": Experiment("ablations", "gmu-small", "network.masked_word_weight=0"),
    "GMU, no L_TAG": Experiment("ablations", "gmu-small", "network.attention_weight=0"),
    "GMU, no L_BCE": Experiment("ablations", "gmu-small", "network.levels=moment"),
    "RL": Experiment("ablations", "pearl-small", "network.filters=pooled"),
    "PEARL-single": Experiment("ablations", "pearl-small", "network.filters=single"),
}
LEVELS = {"moment": "moment map", "clip": "clip map"}
PAPERS_DECODING = "highest score"
CLAIMS = [
    ("GMU", "GMU, no video"),
    ("PEARL", "PEARL, no video"),
    ("GMU", "plain GMU"),
    ("PEARL", "plain PEARL"),
    *(
        (name, f"{name}, {level}")
        for name in ("GMU", "plain GMU", "GMU, paper's size")
        for level in LEVELS.values()
    ),
    *(
        ("plain GMU" if experiment.recipe.startswith("gmu") else "plain PEARL", name)
        for name, experiment in EXPERIMENTS.items()
        if experiment.group == "ablations" and experiment.overrides
    ),
]
"""The first of each pair is said to beat the second."""


def run(name: str, seed: int, data: Path, out: Path) -> dict[str, Any]:
    """Trains once. Gives the CPU time, and each test query's IoU for each way of reading the network."""
    experiment = EXPERIMENTS[name]
    folder = out / "-".join([*"".join(c if c.isalnum() else " " for c in name).split(), str(seed)])
    if (kept := folder / "result.json").exists():
        return json.loads(kept.read_text())
    torch.set_num_threads(1)
    places = {"labels": "train.jsonl", "validation": "val.jsonl", "features": "features"}
    overrides = [f"data.{key}={data / place}" for key, place in places.items()]
    overrides += ["data.text=learned", "data.step_seconds=1", f"training.seed={seed}"]
    device = "cuda" if experiment.group == "full" else "cpu"
    began = time.process_time()
    path = train(
        read_recipe(experiment.recipe, overrides + experiment.overrides.split()), folder, cpu=device == "cpu"
    )
    seconds = time.process_time() - began

    labels, _ = read_labels(data / "test.jsonl")
    readings = predict(Checkpoint.load(path), labels, data, device)
    result = {
        "seconds": seconds,
        "epoch": Checkpoint.load(path).training["epoch"],
        "ious": {
            ", ".join(filter(None, [name, how])): top_ious(found, labels).tolist()
            for how, found in readings.items()
        },
    }
    write_atomically(kept, json.dumps(result).encode())
    return result


@torch.inference_mode()
def predict(
    checkpoint: Checkpoint, labels: list[Label], data: Path, device: str
) -> dict[str, list[Prediction]]:
    """The answers of `scrubless evaluate`, under ""; and those of each level and of the papers' decoding."""
    network = checkpoint.network.to(device)
    source = PaperData(labels=data / "test.jsonl", features=(data / "features",))
    reader = Reader(source, DataRequest({}, network.grid, base=checkpoint), labels)
    decode = DECODERS[reader.pipeline.decoding]
    readings: dict[str, list[Prediction]] = {}
    for label, steps, tokens, words in reader.read(labels, "the test labels"):
        scores = network(collate([steps.example(tokens, words)], device))
        maps = {"": (scores.spans, decode), PAPERS_DECODING: (scores.spans, DECODERS["likeliest"])}
        if "fusion" in scores.maps:
            # The fused map is a product of two, so one alone is squared to be read as sharply.
            power = 2 * network.config.sharpness
            maps |= {how: (scores.maps[level] ** power, decode) for level, how in LEVELS.items()}
        for how, (spans, decoder) in maps.items():
            start, end, score = decoder(spans[0].cpu().numpy(), 1)[0]
            window = [steps.edges[start], steps.edges[end], score]
            readings.setdefault(how, []).append({"qid": label.qid, "pred_relevant_windows": [window]})
    return readings


def report(ious: dict[str, np.ndarray], videos: list[str]) -> None:
    """`ious` are (seeds, queries). Intervals are over videos, of the mean over seeds."""
    print("| run | R1@0.3 | R1@0.5 | R1@0.7 | mIoU | 95% interval | mIoU by seed |\n" + "| --- " * 7 + "|")
    for name, runs in ious.items():
        recalls = " | ".join(f"{100 * (runs >= least - 1e-9).mean():.1f}" for least in (0.3, 0.5, 0.7))
        low, high = bootstrap(100 * runs.mean(axis=0), videos)
        seeds = ", ".join(f"{100 * mean:.1f}" for mean in runs.mean(axis=1))
        print(f"| {name} | {recalls} | {100 * runs.mean():.1f} | {low:.1f} to {high:.1f} | {seeds} |")
    print("\n| claim | gain in mIoU | 95% interval | verdict |\n" + "| --- " * 4 + "|")
    for better, worse in CLAIMS:
        if better in ious and worse in ious:
            print(
                verdict(
                    f"{better} beats {worse}", ious[better].mean(axis=0) - ious[worse].mean(axis=0), videos
                )
            )


def verdict(claim: str, gains: np.ndarray, videos: list[str]) -> str:
    low, high = bootstrap(100 * gains, videos)
    outcome = "reproduced" if low > 0 else "contradicted" if high < 0 else "inconclusive"
    return f"| {claim} | {100 * gains.mean():+.1f} | {low:+.1f} to {high:+.1f} | {outcome} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--groups", nargs="+", choices=["small", "ablations", "full"], help="default: all that can run"
    )
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/papers"))
    args = parser.parse_args()
    groups = args.groups or ["small", "ablations", *(["full"] if torch.cuda.is_available() else [])]
    chosen = {name: experiment for name, experiment in EXPERIMENTS.items() if experiment.group in groups}
    ious: dict[str, list[list[float]]] = {}
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        jobs = {
            (name, seed): pool.submit(run, name, seed, args.data, args.out)
            for name, experiment in chosen.items()
            for seed in range(experiment.seeds)
        }
        for (name, seed), job in jobs.items():
            result = job.result()
            print(
                f"{name}, seed {seed}: {result['seconds']:.0f} CPU seconds, kept epoch {result['epoch']}",
                flush=True,
            )
            for reading, values in result["ious"].items():
                ious.setdefault(reading, []).append(values)
    labels, _ = read_labels(args.data / "test.jsonl")
    report({name: np.array(runs) for name, runs in ious.items()}, [label.vid for label in labels])


if __name__ == "__main__":
    main()
