"""The `/search` endpoint, for `gradio_client` and plain HTTP."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from app.bridge.files import SentFile, handle_of
from app.search.models import ModelMenu
from app.server.gate import Gate
from app.server.uploads import uploaded
from extractors.errors import InputError
from grounding.finder import Finder
from grounding.query import Query

MOST_MOMENTS = 100


def search_endpoint(finder: Finder, models: ModelMenu, gate: Gate) -> Callable[..., dict[str, Any]]:
    def search(
        video: SentFile,
        query: str,
        subtitles: SentFile | None = None,
        model: str = models.default,
        top: int = 5,
    ) -> dict[str, Any]:
        """Finds the moments in a video that fit a sentence.

        Args:
            video: A video or audio file, uploaded with handle_file.
            query: What is seen or said.
            subtitles: An SRT, WebVTT or ASS file, to use in place of speech recognition.
            model: A label from the page's model menu.
            top: The most `moments` to return, up to 100. `matches` has every match.

        Returns:
            The answer, as `scrubless find --json` prints it. Times are in seconds.
        """
        text, chosen = Query.parse(str(query or "")).text, models[str(model)]
        if top not in range(1, MOST_MOMENTS + 1):
            raise InputError(f"Cannot return {top!r} moments: ask for 1 to {MOST_MOMENTS}.")
        path, lines = uploaded(handle_of(video)), uploaded(handle_of(subtitles)) if subtitles else None
        with gate.place(), finder.open(path, subtitles=lines) as opened:
            gate.admit(None, opened)
            return asdict(opened.find(text, top=int(top), model=chosen))

    return search
