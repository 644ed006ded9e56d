"""Which of Gradio's routes the page and the endpoint need, and what must not reach them."""

import json
import re
from typing import Any

from starlette.requests import Request

UPLOAD_PATH = "/gradio_api/upload"
LOGIN_PATH = "/login"
"""`gradio_client` posts its `auth` here."""
STARTUP_PATH = "/gradio_api/startup-events"
"""Gradio asks itself for this as it starts."""
NEEDED = re.compile(
    r"/(|login|config/?|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte|scrubless)/.+)"
    r"|/gradio_api/(info/?|openapi\.json|app_id|startup-events|upload|component_server/?|cancel"
    r"|heartbeat/[^/]+|queue/(join|data)|call/(v2/)?search(/[^/]*)?)"
)
"""Gradio has dozens more, which read files, fetch addresses and run programs."""


def is_needed(request: Request) -> bool:
    return bool(NEEDED.fullmatch(request.scope["path"])) and "deep_link" not in request.query_params


def without_file_marks(body: bytes | bytearray) -> bytes:
    """JSON less the mark that makes Gradio take an object for a file, and fetch its path or URL."""

    def unmarked(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name != "meta"}

    return json.dumps(json.loads(body, object_hook=unmarked)).encode()
