"""Turns a section of a recipe or a checkpoint into a dataclass, and says what is wrong with it."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, cast, get_args, get_origin, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    PlainValidator,
    StrictInt,
    ValidationError,
    create_model,
)

from extractors.errors import InputError


def read_settings[Settings](kind: type[Settings], values: Mapping[str, Any], section: str) -> Settings:
    """`kind` is a plain dataclass. Its `__post_init__` may raise a ValueError that starts with a name."""
    model = _model(cast(type, kind))
    refuse_unknown(values, model.model_fields, f"{section}.")
    try:
        checked = model.model_validate(values)
        return kind(**{name: getattr(checked, name) for name in values})
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"{section}.{fault['loc'][0]}"
        if fault["type"] == "missing":
            raise InputError(f"The setting {name} is needed; add {name}=... to the command.") from None
        wanted = fault["msg"].rpartition("should ")[2].partition(", unable to")[0]
        raise InputError(f"{name} is {values[str(fault['loc'][0])]!r}, but must {wanted}.") from None
    except ValueError as error:
        raise InputError(f"{section}.{error}.") from None


def refuse_unknown(names: Iterable[str], known: Iterable[str], prefix: str = "") -> None:
    known = list(known)
    for name in names:
        if name not in known:
            near = get_close_matches(str(name), known, n=1)
            advice = f"did you mean {prefix}{near[0]}?" if near else f"choose from {', '.join(known)}."
            raise InputError(f"There is no setting {prefix}{name}; {advice}")


def choose[Choice](table: Mapping[str, Choice], name: Any, setting: str) -> Choice:
    if not isinstance(name, str) or name not in table:
        raise InputError(f"{setting} is {name!r}, but must be one of {', '.join(table)}.")
    return table[name]


@cache
def _model(kind: type) -> type[BaseModel]:
    """Only checks: the defaults stay with the dataclass."""
    hints = get_type_hints(kind, include_extras=True)
    needed = {field.name: field.default is field.default_factory is MISSING for field in fields(kind)}
    checks: dict[str, Any] = {name: (_checked(hints[name]), ... if needed[name] else None) for name in needed}
    return create_model(kind.__name__, **checks)


def _checked(hint: Any) -> Any:
    """What each plain type means in a setting, so that no dataclass has to import pydantic."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return Union[tuple(map(_checked, parts))]  # noqa: UP007
    if origin is Annotated:
        return Annotated[(_checked(parts[0]), *parts[1:])]
    if origin in (list, tuple):
        items = tuple(map(_checked, parts))
        return Annotated[origin[items], BeforeValidator(_listed)]
    return {
        int: Annotated[StrictInt, Field(ge=0)],
        float: Annotated[FiniteFloat, BeforeValidator(str)],  # As text, true is no number.
        Path: Annotated[Path, PlainValidator(_path)],
    }.get(hint, hint)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _path(value: Any) -> Path:
    """YAML makes a number of a folder named 2024."""
    if isinstance(value, bool) or not isinstance(value, str | int | Path):
        raise ValueError("Input should be a path")
    return Path(str(value)).expanduser()
