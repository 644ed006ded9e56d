"""The files that a Space needs, made from the installed package."""

from importlib.metadata import distribution, version
from pathlib import Path

import yaml

from extractors.encoders import sentences
from extractors.encoders.default import PICTURE_MODEL
from extractors.encoders.smolvlm.release import MODEL as CHECKER_MODEL
from extractors.text.speech import whisper as speech

ROOT = Path(__file__).parents[2]
CODE = [
    f"{package}/**/*.{suffix}"
    for package in ("app", "extractors", "grounding")
    for suffix in ("py", "js", "css", "html", "svg")
]
DATA = [
    "scrubless.py",
    "assets/*.py",
    "assets/CREDITS.txt",
    *(f"assets/example.{suffix}" for suffix in ("mp4", "srt", "jsonl")),
    "extractors/encoders/int8/calibration.jpg",
    "grounding/checkpoints/gmu.safetensors",
    "grounding/checkpoints/pearl.safetensors",
    "grounding/training/data/seen/bank.txt",
    "grounding/training/data/seen/labels/*.jsonl",
    "grounding/training/data/said/remarks.jsonl",
    "grounding/recipes/*.yaml",
]
"""By name, so that a video or a checkpoint that the user keeps in a checkout is never published."""

PYTHON = "3.12.12"
TORCH = "torch<2.12"
"""ZeroGPU runs only certain releases of these two. The same folder then suits any hardware."""
TIMELINES = ["opentimelineio>=0.18,<0.19", "otio-cmx3600-adapter", "otio-fcp-adapter"]
"""An extra elsewhere, but that Python has wheels for them."""

ENTRY_POINT = """from app.cli import main

raise SystemExit(main(["serve"]))
"""

DESCRIPTION = """# Scrubless

Drop in a video and type a sentence. The player jumps to that moment, with a heatmap of why.

Programs can search too:

```python
from gradio_client import Client, handle_file

answer = Client("{space}").predict(handle_file("trip.mp4"), "a dog jumps into the lake", api_name="/search")
```

The code is under the MIT licence. The checkpoints in `grounding/checkpoints/` are for research and other
non-commercial use. `assets/CREDITS.txt` credits the example.
"""


def staged_files(space: str) -> dict[str, bytes]:
    """By their paths in the Space."""
    requirements, licence = _requirements_and_licence()
    written = {
        "README.md": f"---\n{front_matter()}---\n\n{DESCRIPTION.format(space=space)}",
        "LICENSE": licence,
        "requirements.txt": "\n".join([*requirements, *TIMELINES, TORCH, "spaces", ""]),
        "app.py": ENTRY_POINT,
    }
    copied = sorted(path for pattern in CODE + DATA for path in ROOT.glob(pattern))
    return {name: text.encode() for name, text in written.items()} | {
        path.relative_to(ROOT).as_posix(): path.read_bytes() for path in copied
    }


def _requirements_and_licence() -> tuple[list[str], str]:
    """A checkout has them as files, which may be newer than its metadata. A wheel has only the metadata."""
    if (ROOT / "app.py").is_file():
        return (ROOT / "requirements.txt").read_text().splitlines(), (ROOT / "LICENSE").read_text()
    wheel = distribution("scrubless")
    requirements = [line for line in wheel.requires or [] if "extra ==" not in line]
    return requirements, wheel.read_text("licenses/LICENSE") or ""


def front_matter() -> str:
    models = [PICTURE_MODEL, sentences.MODEL, CHECKER_MODEL, *(speech.SIZES[size] for size in speech.AUTO)]
    settings = {
        "title": "Scrubless",
        "emoji": "🎞️",
        "colorFrom": "purple",
        "colorTo": "red",
        "short_description": "Type a sentence, and watch that moment of a video",
        "license": "other",
        "sdk": "gradio",
        "sdk_version": version("gradio"),
        "python_version": PYTHON,
        "app_file": "app.py",
        "models": [model.repo for model in models],
        "preload_from_hub": [f"{model.repo} {','.join(model.files)} {model.revision}" for model in models],
    }
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=1000)
