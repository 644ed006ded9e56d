"""Puts the page together, starts the server, keeps it tidy and stops it."""

import logging
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from starlette.middleware import Middleware

from app.bridge.blocks import build_blocks
from app.bridge.launch import launch, stop
from app.inspector.study import Inspection
from app.inspector.tab import InspectorTab
from app.library.tab import LibraryTab
from app.search.endpoint import search_endpoint
from app.search.models import ModelMenu
from app.search.preparation import Preparation
from app.search.tab import SearchTab
from app.server import storage
from app.server.errors import sentence
from app.server.gate import Gate
from app.server.guard import Guard
from app.server.receiving import upload_routes
from app.server.routes import ROUTES
from app.server.settings import Limits, Settings, variable
from app.server.uploads import forget_expired
from extractors.cache import OVERLAY_VARIABLE
from extractors.errors import InputError
from extractors.runtime.jobs import Job
from grounding.finder import Finder

LONGEST_SWEEP_SECONDS = 60


@contextmanager
def serving(
    finder: Finder,
    settings: Settings | None = None,
    *,
    model: str = "auto",
    preparation: Preparation | None = None,
    inspection: Inspection | None = None,
    library: Path | None = None,
) -> Iterator[str]:
    """Serves the page from a background thread, and gives its address."""
    settings = settings or Settings()
    tell_extractors(settings)
    gate = Gate(settings)
    search = SearchTab(finder, ModelMenu(model), preparation or Preparation(), gate)
    inspector = InspectorTab(search, inspection, gate)
    gate.on_leaving += [search.visits.end, inspector.desks.leave]
    library_tab = LibraryTab(search, library)
    tabs = {"search": search.view(), "library": library_tab.view(), "inspect": inspector.view()}
    page = build_blocks(
        {name: view for name, view in tabs.items() if view},
        "inspect" if inspection else "library" if library else "search",
        endpoint=search_endpoint(finder, search.models, gate),
        sentence=sentence,
        leave=gate.leave,
        queue=math.ceil(settings.limits.queue),
    )
    try:
        url = launch(
            page,
            settings.host,
            settings.port,
            largest_upload_bytes=round(settings.limits.upload_gb * 1e9),
            routes=upload_routes(gate) + ROUTES,
            guard=Middleware(Guard, settings),
        )
    except OSError as error:
        place = f"{settings.host}:{settings.port or 'any port'}"
        raise InputError(f"The page cannot listen on {place}: choose another --port or --host.") from error
    chores = [forget_expired, gate.end_expired, inspector.desks.end_expired]
    tidying: Job[None] = Job(partial(keep_tidy, settings.limits, chores))
    try:
        yield url
    finally:
        tidying.cancel()
        library_tab.indexer.stop()
        search.visits.end_all()
        inspector.desks.end_all()
        stop(page)


def tell_extractors(settings: Settings) -> None:
    """For the rest of the process: work that outlives the server must not reach the operator's cache."""
    overlay = storage.root() / storage.CACHE  # A folder that cannot be made is reported now, on any server.
    for limit in ("query_characters", "subtitle_mb"):
        os.environ[variable(limit)] = str(getattr(settings.limits, limit))
    if settings.public:
        os.environ[OVERLAY_VARIABLE] = str(overlay)


def keep_tidy(limits: Limits, chores: Sequence[Callable[[], None]], job: Job[None]) -> None:
    """An upload lasts half the promised time, and what is made from it at its end the other half."""
    half = limits.keep_hours * 3600 / 2
    pause = min(half / 10, LONGEST_SWEEP_SECONDS)
    while not job.cancelled.wait(pause):
        for chore in (lambda: storage.expire(half - 2 * pause), *chores):
            try:
                chore()
            except Exception:  # One failure must not end all expiry.
                logging.getLogger(__name__).exception("Clearing away what has expired failed")
