"""Checkpoints and libraries name their encoders, and open with those weights only."""

import json
from dataclasses import replace

import pytest

from extractors.cache import digest, fingerprint
from extractors.encoders import sentences
from extractors.encoders.default import PICTURE_MODEL
from extractors.errors import InputError, ModelError
from extractors.features.catalogue import VISUAL, make_extractor, rebuild_extractor
from grounding.checkpoint import Checkpoint
from grounding.library import home
from scrubless import Finder, Library

MODELS = {"pictures": PICTURE_MODEL, "words": sentences.MODEL}


def pearl_with(**encoders):
    pearl = Checkpoint.load("pearl")
    return replace(pearl, pipeline=pearl.pipeline | encoders)


def library_with(folder, pictures, lines):
    marker = {"format": 1, "models": {"pictures": pictures, "lines": lines}}
    (folder / home.MARKER).write_text(json.dumps(marker))
    return folder


@pytest.mark.parametrize(("key", "kind"), [("pictures", "picture"), ("words", "sentence")])
def test_a_checkpoint_of_another_encoder_is_refused(key, kind):
    with pytest.raises(ModelError, match=f"another {kind} encoder .maker/other@1."):
        Finder(pearl_with(**{key: "maker/other@1"}))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_other_weights_in_the_users_folder_are_refused(finder, model, tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    library = library_with(tmp_path / "library", *(each.identity() for each in MODELS.values()))
    for file in model.files:
        (path := tmp_path / model.name / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("retrained")
    monkeypatch.setenv("SCRUBLESS_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match="SCRUBLESS_MODELS"):
        Finder()
    with pytest.raises(InputError, match="other model weights"):
        Library(library, finder)


@pytest.mark.parametrize("from_folder", [False, True])
def test_the_published_weights_have_one_identity_wherever_they_lie(from_folder, tmp_path, monkeypatch):
    """Format 1 named the Hub's weights by their revision, and a copy in a folder by this digest."""
    by_revision = {key: f"{model.repo}@{model.revision}" for key, model in MODELS.items()}
    by_digest = {
        key: digest([fingerprint(model.folder() / file) for file in model.files])
        for key, model in MODELS.items()
    }
    if from_folder:
        (tmp_path / "models").mkdir()
        for model in MODELS.values():
            (tmp_path / "models" / model.name).symlink_to(model.folder())
        monkeypatch.setenv("SCRUBLESS_MODELS", str(tmp_path / "models"))
    for recorded in (by_revision, by_digest):
        finder = Finder(pearl_with(**recorded))
        assert finder.encoders.pictures.identity == by_revision["pictures"]
        assert Library(library_with(tmp_path, *recorded.values()), finder).exists()
        record = make_extractor(VISUAL, "siglip").record()
        record["identity"]["weights"] = recorded["pictures"]
        assert rebuild_extractor(record).identity()["weights"] == by_revision["pictures"]


def test_checking_a_checkpoint_downloads_nothing(monkeypatch):
    monkeypatch.setattr(type(PICTURE_MODEL), "folder", lambda *_: pytest.fail("A model was fetched."))
    assert Finder().grounder().listens
