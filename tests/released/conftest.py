"""Files that released versions wrote. Each later version must open them whole, so they never change."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def format_1(tmp_path_factory):
    """A copy, since opening may migrate."""
    return shutil.copytree(Path(__file__).with_name("format_1"), tmp_path_factory.mktemp("released") / "1")
