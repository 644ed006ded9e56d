"""The files that visitors have sent. A visitor names one by a secret handle, and never by a path."""

import re
import secrets
from pathlib import Path

from app.server import storage
from extractors.errors import InputError

_files: dict[str, Path] = {}


def handle_for(file: Path) -> str:
    """Lets whoever is told the handle open this one file where it lies."""
    handle = secrets.token_urlsafe()
    _files[handle] = file
    return handle


def uploaded(handle: str) -> Path:
    file = _files.get(str(handle))
    if not (file and file.is_file()):
        raise InputError("That file was not uploaded, or has expired: upload it again.")
    return file


def forget_expired() -> None:
    for handle, file in list(_files.items()):
        if not file.exists():
            _files.pop(handle, None)


def without_folders(message: str) -> str:
    """Visitors know their files by name alone."""
    return re.sub(re.escape(str(storage.root())) + r"[/\\]\w+[/\\][\w-]+[/\\]?", "", message)
