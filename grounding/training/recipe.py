"""A recipe: which network to train, on what and how. One YAML file, with overrides on top."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from extractors.errors import InputError
from grounding.settings import read_settings, refuse_unknown

RECIPES = Path(__file__).parents[1] / "recipes"
SECTIONS = ("network", "data", "training")

Fraction = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 32
    """Over all processes together, so that adding GPUs changes no hyper-parameter."""
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["constant", "cosine", "halving"] = "constant"
    halve_every: PositiveInt = 10
    """In epochs."""
    warmup: Fraction = 0.0
    """The share of the run over which the learning rate rises from zero."""
    max_gradient_norm: NonNegativeFloat | None = None
    averaging: Fraction | None = None
    """The decay, per step, of a moving average of the weights, which is then what is validated and kept."""
    length_pool: PositiveInt = 1
    """This many batches are drawn together and regrouped by length, to spend less on padding."""
    keep: Literal["best", "last"] = "best"
    """The best epoch is the one with the highest validation mIoU."""
    precision: Literal["no", "fp16", "bf16"] = "no"
    """Mixed precision."""
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    name: str
    model: str | None
    """None when the network comes from a checkpoint."""
    network: dict[str, Any]
    data: dict[str, Any]
    training: TrainingSettings


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def read_recipe(recipe: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """`recipe` is a shipped recipe's name or a file's path. An override is "section.setting=value"."""
    path = RECIPES / f"{recipe}.yaml" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise InputError(
            f"There is no recipe {recipe}; give a YAML file or one of {', '.join(recipe_names())}."
        )
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML ({' '.join(str(error).split())}); correct it.") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a recipe; it needs the sections model, {', '.join(SECTIONS)}.")
    for override in overrides:
        _apply(override, values)
    refuse_unknown(values, ("model", *SECTIONS))
    network, data, training = sections = [values.get(section) or {} for section in SECTIONS]
    if not all(isinstance(section, dict) for section in sections):
        raise InputError(f"In {path}, each of {', '.join(SECTIONS)} must hold named settings.")
    return Recipe(
        path.stem, values.get("model"), network, data, read_settings(TrainingSettings, training, "training")
    )


def _apply(override: str, values: dict[str, Any]) -> None:
    key, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"{override!r} is not an override; write it like training.epochs=10.")
    *sections, name = key.split(".")
    for section in sections:
        if not isinstance(values.get(section), dict):
            values[section] = {}
        values = values[section]
    values[name] = _parse(text)


def _parse(text: str) -> Any:
    """Numbers, true, false, null and [lists] are read as YAML. The rest, such as a path, stays as typed."""
    with suppress(yaml.YAMLError):
        value = yaml.safe_load(text)
        if type(value) is int and str(value) != text:  # YAML makes other numbers of 2024_01 and 017.
            return text
        if text.startswith(("[", "{")) or (" " not in text and isinstance(value, int | float | None)):
            return value
    return text
