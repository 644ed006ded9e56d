"""All that the server hands out besides Gradio's own files: the page's code, and media by secret address."""

import mimetypes
import secrets
from importlib.resources import files
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

APP = Path(__file__).parents[1]
CODE_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}
CODE = {path.relative_to(APP).as_posix(): path for path in APP.rglob("*") if path.suffix in CODE_TYPES}
CODE["plotly.js"] = Path(str(files("plotly") / "package_data/plotly.min.js"))

PRIVATE = {"Cache-Control": "private"}
"""No proxy may keep a visitor's video."""

_shared: dict[str, tuple[Path, str | None]] = {}


def share(file: Path, download_name: str | None = None) -> str:
    """An address that plays this one file where it lies, or downloads it, for whoever is told it."""
    url = f"scrubless/media/{secrets.token_urlsafe()}"
    _shared[url] = file, download_name
    return url


def unshare(url: str) -> None:
    _shared.pop(url, None)


def send_media(request: Request) -> FileResponse:
    path, download_name = _shared.get(f"scrubless/media/{request.path_params['token']}", (None, None))
    if path is None or not path.is_file():
        raise HTTPException(404)
    if download_name:
        return FileResponse(path, 200, PRIVATE, "application/octet-stream", filename=download_name)
    # A visitor chose the name, so it must not make the browser take the file for a document.
    kind = mimetypes.guess_type(path)[0] or ""
    return FileResponse(path, 200, PRIVATE, kind if kind.startswith(("audio/", "video/")) else "video/mp4")


def send_code(request: Request) -> FileResponse:
    path = CODE.get(request.path_params["name"])
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=CODE_TYPES[path.suffix], headers={"Cache-Control": "no-cache"})


ROUTES = [Route("/scrubless/media/{token}", send_media), Route("/scrubless/{name:path}", send_code)]
