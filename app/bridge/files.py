"""Files in the forms that Gradio's clients send them."""

from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any

from gradio import FileData
from gradio.route_utils import GradioMultiPartParser
from gradio_client.utils import strip_invalid_filename_characters
from starlette.datastructures import Headers, UploadFile

SentFile = FileData
"""The annotation by which a client knows to upload an endpoint's argument."""


def handle_of(file: Any) -> str:
    """The client puts an upload's handle where Gradio expects a path."""
    return file.get("path", "") if isinstance(file, dict) else file


async def read_form(
    headers: Headers, body: AsyncGenerator[bytes, None], folder: Path, largest_bytes: int
) -> tuple[Path, str]:
    """Writes the form's one file into `folder`. Gives its path there, and the name that it was sent under."""
    parser = GradioMultiPartParser(
        headers, body, max_files=1, max_fields=0, upload_dir=folder, max_file_size=largest_bytes
    )
    sent = (await parser.parse())["files"]
    assert isinstance(sent, UploadFile)
    await sent.close()
    return Path(sent.file.name), sent.filename or ""


def portable_name(name: str) -> str:
    return strip_invalid_filename_characters(name)
