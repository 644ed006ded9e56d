from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from pydantic import PositiveFloat

from extractors.errors import InputError
from grounding.settings import read_settings


@dataclass(frozen=True, kw_only=True)
class Sample:
    labels: Path
    features: tuple[Path, ...] = ()
    layers: int | None = 2
    rate: PositiveFloat = 0.1
    centre: bool = False
    text: str = "bert"
    keep: Literal["best", "last"] = "best"

    def __post_init__(self):
        if self.layers == 13:
            raise ValueError("layers must not be 13")


@pytest.mark.parametrize(
    ("name", "given", "read"),
    [
        ("labels", "~/a.csv", Path.home() / "a.csv"),
        ("labels", 2024, Path("2024")),
        ("labels", "caf\udce9.csv", Path("caf\udce9.csv")),
        ("text", "bert=caf\udce9", "bert=caf\udce9"),
        ("features", "one", (Path("one"),)),
        ("features", ["one", 2], (Path("one"), Path("2"))),
        ("layers", None, None),
        ("rate", "1e-4", 0.0001),
        ("rate", 1 / 3, 1 / 3),
    ],
)
def test_values_are_read_as_yaml_and_the_command_line_give_them(name, given, read):
    assert read_settings(Sample, {"labels": "a", name: given}, "data") == Sample(
        **{"labels": Path("a"), name: read}
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"layer": 1}, "There is no setting data.layer; did you mean data.layers?"),
        ({"layers": -1}, "data.layers is -1, but must be greater than or equal to 0."),
        ({"layers": True}, "data.layers is True, but must be a valid integer."),
        ({"layers": 13}, "data.layers must not be 13."),
        ({"rate": 0}, "data.rate is 0, but must be greater than 0."),
        ({"rate": True}, "data.rate is True, but must be a valid number."),
        ({"rate": "nan"}, "data.rate is 'nan', but must be a finite number."),
        ({"centre": "maybe"}, "data.centre is 'maybe', but must be a valid boolean."),
        ({"keep": "all"}, "data.keep is 'all', but must be 'best' or 'last'."),
        ({"features": ["a", None]}, "data.features is ['a', None], but must be a path."),
    ],
)
def test_a_mistake_gets_one_sentence(values, message):
    with pytest.raises(InputError) as refusal:
        read_settings(Sample, {"labels": "a"} | values, "data")
    assert str(refusal.value) == message


def test_a_missing_setting_is_named():
    with pytest.raises(InputError, match=r"data\.labels is needed"):
        read_settings(Sample, {}, "data")
