"""The `scrubless` command. Commands import the models inside `run`, so that `--help` answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from extractors.errors import ScrublessError
from extractors.runtime.device import ON_ZEROGPU

COMMANDS = {
    "serve": "open the page (the default)",
    "desktop": "open the page in a window of its own",
    "find": "find moments in a video",
    "clip": "cut a segment out of a video",
    "index": "add a folder of videos to a library",
    "search": "find moments in a library",
    "evaluate": "answer labelled queries and score the answers",
    "score": "score a file of predictions",
    "inspect": "see what kinds of mistake a model makes, and why",
    "extract": "write raw features for a folder of videos",
    "train": "train or fine-tune a checkpoint",
    "transcript": "print the subtitles or the speech of a file",
    "publish": "publish the page as a Hugging Face Space",
    "cache": "show or clear the cache of features",
}
DEFAULT_COMMAND = "serve"


def parse(words: list[str]) -> argparse.Namespace:
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words = [DEFAULT_COMMAND, *words]
    parser = argparse.ArgumentParser(
        prog="scrubless",
        description="Find a moment in a video from a sentence. With no command, opens the page.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        module = import_module(f"app.commands.{name}")
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    # Only a command's own parser can take options between its other arguments.
    own = commands.choices.get(words[0])
    return own.parse_intermixed_args(words[1:]) if own and "--" not in words else parser.parse_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(list(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A query may hold what the terminal cannot show.
    try:
        if ON_ZEROGPU:
            from extractors.encoders.default import zerogpu_picture_encoder

            zerogpu_picture_encoder(borrows=False)  # It has to come before torch.
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # Whoever reads the results, such as `head`, has had enough.
        os._exit(141)
    except (ScrublessError, OSError) as error:
        print(f"scrubless: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        sys.stdout.flush()
        os._exit(130)  # A download or a conversion cannot be stopped, and Python would wait for it.
    return 0
