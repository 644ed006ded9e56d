"""Takes uploads in Gradio's place, which files them by content where any visitor can name them."""

import asyncio
import os
import shutil
from collections.abc import AsyncGenerator
from pathlib import Path

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from app.bridge.files import portable_name, read_form
from app.bridge.routes import UPLOAD_PATH
from app.server import storage
from app.server.gate import Gate
from app.server.uploads import handle_for
from extractors.errors import InputError

FORM_BYTES = 10_000
"""What a form may add around its file."""
STALLED_SECONDS = 120
LONGEST_NAME_BYTES = 255


class Offer(BaseModel):
    """What a browser can tell of a file before it sends it."""

    name: str
    size: int
    seconds: float = 0
    width: int = 0
    height: int = 0


def upload_routes(gate: Gate) -> list[Route]:
    def consider(offer: Offer) -> None:
        gate.check_size(offer.name, offer.size)
        gate.check_video(offer.name, offer.seconds, offer.width, offer.height)
        if offer.seconds:
            gate.find_seat()
        gate.reserve(max(offer.size, 0))
        gate.release(max(offer.size, 0))

    async def check(request: Request) -> Response:
        """Only a courtesy: all of it is checked again on what arrives."""
        try:
            await run_in_threadpool(consider, Offer.model_validate_json(await request.body()))
        except (InputError, ValidationError) as error:
            return PlainTextResponse(str(error), 413 if isinstance(error, InputError) else 400)
        return Response(status_code=204)

    async def upload(request: Request) -> Response:
        largest = round(gate.limits.upload_gb * 1e9)
        size = int(request.headers.get("content-length", largest))
        try:
            gate.check_size("The file", size - FORM_BYTES)
            await run_in_threadpool(gate.reserve, size)
            try:
                return JSONResponse([handle_for(await receive(request, min(size, largest)))])
            finally:
                gate.release(size)
        except InputError as error:
            return PlainTextResponse(str(error), 413)
        except (TimeoutError, MultiPartException, ClientDisconnect, KeyError):
            advice = f"Send one whole file of at most {gate.limits.upload_gb:g} GB, as the field `files`."
            return PlainTextResponse(advice, 400)
        except OSError as error:
            return PlainTextResponse(f"The server cannot store the file ({error.strerror}): try later.", 507)

    return [Route("/scrubless/offer", check, methods=["POST"]), Route(UPLOAD_PATH, upload, methods=["POST"])]


async def receive(request: Request, largest: int) -> Path:
    """The folder is made once the file is whole, so a slow upload is neither old nor counted twice."""
    with storage.scratch() as arriving:
        path, name = await read_form(request.headers, chunks(request), arriving, largest)
        return Path(shutil.move(path, storage.new_folder(storage.UPLOADS) / stored_name(name)))


def stored_name(sent: str) -> str:
    """The visitor's own wherever a file can bear it, since exported lists and timelines name their source."""
    name = Path(sent).name.lstrip(".").replace("%22", '"')  # A form escapes quotes so.
    bearable = os.name == "posix" and name.isprintable() and 0 < len(name.encode()) <= LONGEST_NAME_BYTES
    return name if bearable else portable_name(name)


async def chunks(request: Request) -> AsyncGenerator[bytes, None]:
    """A connection that has died unnoticed must not keep its room for ever."""
    stream = request.stream()
    while chunk := await asyncio.wait_for(anext(stream), STALLED_SECONDS):
        yield chunk
