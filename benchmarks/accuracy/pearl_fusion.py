"""PEARL's three fusion ablations, on the two-branch data of the shipped checkpoint's recipe.

    python -m benchmarks.accuracy.pearl_fusion data.clips=FOLDER data.spoken=FOLDER

All four networks see the same examples, in a short run, and are scored on the recipe's held-out ones.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from accelerate import Accelerator

from benchmarks.accuracy.papers import verdict
from extractors.progress import silent
from grounding.networks import build_network
from grounding.training.batches import top_ious
from grounding.training.data.request import DataRequest, data_function
from grounding.training.data.seen.videos import QUERIES_PER_VIDEO
from grounding.training.loop import Trainer
from grounding.training.recipe import read_recipe
from grounding.training.run_folder import RunFolder

FUSIONS = {"PEARL": "lstm", "PEAR-Dense": "dense", "PEAR-Add": "add", "PEAR-Add-Dense": "add_dense"}
SHORT_RUN = ["data.examples=4800", "training.epochs=2"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("overrides", nargs="+", metavar="KEY=VALUE")
    recipe = read_recipe("pearl-open", SHORT_RUN + parser.parse_args().overrides)
    data = data_function(recipe.data.pop("kind"))(DataRequest(recipe.data, None, recipe.training.seed))
    data = replace(data, train=cache(data.train))
    ious = {}
    for name, fusion in FUSIONS.items():
        torch.manual_seed(recipe.training.seed)
        network = build_network("pearl", recipe.network | data.widths() | {"fusion": fusion})
        trainer = Trainer(network, data, recipe.training, Accelerator(cpu=True))
        with tempfile.TemporaryDirectory() as folder:
            trainer.run(RunFolder(Path(folder)), pretrained=False, progress=silent, log=lambda line: None)
        ious[name] = top_ious(trainer.kept, data.validation, data.decode, recipe.training.batch_size)
        print(f"{name}: R1@0.5 {100 * (ious[name] >= 0.5).mean():.1f}, mIoU {100 * ious[name].mean():.1f}")
    videos = [str(index // QUERIES_PER_VIDEO) for index in range(len(data.validation))]
    for name in list(FUSIONS)[1:]:
        print(verdict(f"PEARL beats {name}", ious["PEARL"] - ious[name], videos))


if __name__ == "__main__":
    main()
