"""Trains a checkpoint from a recipe and prints its path. The same command again resumes a stopped run."""

import argparse
import os
import sys
from pathlib import Path

from app.terminal import terminal_progress
from extractors.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recipe", nargs="?", help="a recipe's name or file; with --from, fine-tune by default"
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as training.epochs=10")
    parser.add_argument(
        "--from", dest="start_from", metavar="MODEL", help="fine-tune gmu, pearl or a checkpoint"
    )
    parser.add_argument("--out", type=Path, help="the run's folder (default: runs/RECIPE)")
    parser.add_argument("--restart", action="store_true", help="discard the run in that folder")
    parser.add_argument("--cpu", action="store_true", help="leave the GPUs alone")


def run(args: argparse.Namespace) -> None:
    from grounding.training.recipe import read_recipe, recipe_names

    words = [args.recipe, *args.overrides] if args.recipe else []
    if not words or "=" in words[0]:
        if not args.start_from:
            raise InputError(f"Name a recipe: a YAML file or one of {', '.join(recipe_names())}.")
        words.insert(0, "fine-tune")
    recipe = read_recipe(words[0], words[1:])

    from grounding.training.train import train

    checkpoint = train(
        recipe,
        args.out or Path("runs", recipe.name),
        start_from=args.start_from,
        restart=args.restart,
        cpu=args.cpu,
        progress=terminal_progress(),
        log=lambda line: print(line, file=sys.stderr),
    )
    if os.environ.get("RANK", "0") == "0":
        print(checkpoint)
