"""The table of extractors. Users name one as "bert", or with weights of their own as "i3d=PATH"."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from extractors.encoders.default import PICTURE_MODEL
from extractors.errors import InputError, ModelError
from extractors.progress import Progress, silent

VISUAL = {
    "resnet50": "extractors.features.resnet:ResNet",
    "resnet152": "extractors.features.resnet:ResNet",
    "i3d": "extractors.features.i3d:I3D",
    "siglip": "extractors.features.picture_embeddings:PictureEmbeddings",
}
TEXT = {
    "bert": "extractors.features.bert:Bert",
    "roberta": "extractors.features.bert:Bert",
    "glove": "extractors.features.glove:Glove",
    "learned": "extractors.features.glove:Words",
}


def make_extractor(table: dict[str, str], spec: str, device: str = "cpu", progress: Progress = silent) -> Any:
    name, _, path = spec.partition("=")
    if name not in table:
        raise InputError(f"There is no such extractor as {name!r} here; choose from {', '.join(table)}.")
    return resolve_name(table[name])(name, Path(path).expanduser() if path else None, device, progress)


def rebuild_extractor(record: dict[str, Any], device: str = "cpu", progress: Progress = silent) -> Any:
    """The extractor that wrote this record, and no other."""
    extractor = make_extractor(VISUAL | TEXT, f"{record['name']}={record['path'] or ''}", device, progress)
    if extractor.identity() != comparable(record["identity"]):
        raise ModelError(
            f"The {record['name']} weights at hand are not those that the checkpoint was trained with; "
            "put those back, or extract and train again."
        )
    return extractor


def comparable(value: Any) -> Any:
    """Records as they compare: the same weights are the same wherever they lie."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items() if key != "path"}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return PICTURE_MODEL.canonical(value) if isinstance(value, str) else value
