"""Headless Chromium on a real server. Any error in its console fails the test."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.dashboard import Dashboard

BROWSERS = ("chromium", "google-chrome", "chromium-browser")
# Nothing but loopback can be reached, as on a machine without the internet.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
PATIENCE_MS = 120_000


# Not for the session: Playwright leaves an event loop running in its thread.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip(f"none of {', '.join(BROWSERS)} is on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[OFFLINE, "--disable-gpu", "--disable-quic"]
        )


@contextmanager
def watched_context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        errors = []
        context.on("console", lambda it: it.type == "error" and errors.append(it.text))
        context.on("weberror", lambda it: errors.append(it.error.stack))
        context.on("dialog", lambda it: (errors.append(it.message), it.dismiss()))
        yield context, errors


@pytest.fixture
def page(browser, kriger):
    """A test that provokes errors clears `page.errors`."""
    with watched_context(browser) as (context, errors):
        page = context.new_page()
        page.errors = errors
        yield page
    assert errors == []


@pytest.fixture
def http(kriger):
    return Dashboard(kriger)
