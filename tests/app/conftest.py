"""A running page, and Chromium to visit it."""

import copy
import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import pytest
from playwright.sync_api import expect, sync_playwright

from app.page.serving import serving
from app.server.settings import PRIVATE_LIMITS, Settings

PATIENCE_MS = 120_000  # A search may have to download a speech model.


@pytest.fixture(scope="session")
def finder(finder):
    """Takes no second look, which is slow. The page's part in one is tested with prepared answers."""
    unchecking = copy.copy(finder)
    unchecking.check = False
    return unchecking


@pytest.fixture(scope="module", autouse=True)
def commands_do_not_check():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRUBLESS_NO_CHECK", "1")
        yield


@pytest.fixture(scope="session")
def server(finder):
    """The page's address."""
    finder.prepare()
    with serving(finder, Settings(limits=replace(PRIVATE_LIMITS, upload_gb=0.002))) as url:
        yield url


@pytest.fixture(scope="session")
def public_server(finder):
    """Starts a server that treats its visitors as strangers, though only this computer can reach it."""

    @contextmanager
    def public_server(inspection=None, **options):
        with (
            mock.patch.dict(os.environ),
            serving(finder, Settings.read(public=True, **options), inspection=inspection) as url,
        ):
            yield url

    return public_server


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def new_tab(browser):
    """Makes a new visitor's empty tab. A script error, or a request to another machine, fails the test."""
    contexts, faults = [], []

    def new_tab(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        own = ("http://127.0.0.1:", "file:", "blob:", "data:")
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        return page

    yield new_tab
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def open_page(server, new_tab):
    """Opens the page as a new visitor."""

    def open_page(**options):
        page = new_tab(**options)
        page.goto(server)
        page.locator("#welcome").wait_for()
        return page

    return open_page
