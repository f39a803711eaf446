"""Headless Chromium, and how long a page takes to become usable in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Browser, BrowserContext, Page, sync_playwright

_PROGRAMS = ("chromium", "google-chrome", "chromium-browser")
_FLAGS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_PATIENCE_MS = 600_000

# The page's own clock starts with the navigation. A frame's callbacks run before
# it is painted, so the time is taken in the frame after the one that has it all.
_STOPWATCH = """
window.usableAfter = new Promise((resolve) => {
  const look = () =>
    requestAnimationFrame((%s) ? () => resolve(performance.now()) : look);
  requestAnimationFrame(look);
});
"""


@dataclass(frozen=True)
class StudyPage:
    link: str
    # JavaScript: whether it has drawn the history of every trial, and names the best.
    is_usable: str


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


@contextmanager
def running_browser() -> Iterator[Browser]:
    program = find_browser()
    if program is None:
        raise SystemExit(f"none of {', '.join(_PROGRAMS)} is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


def new_profile(browser: Browser) -> BrowserContext:
    """With nothing in its cache."""
    profile = browser.new_context(viewport={"width": 1440, "height": 900})
    profile.set_default_timeout(_PATIENCE_MS)
    return profile


def visit(profile: BrowserContext, study: StudyPage) -> tuple[Page, float]:
    """A new tab, once it is usable, and the seconds that this took."""
    tab = profile.new_page()
    tab.add_init_script(_STOPWATCH % study.is_usable)
    tab.goto(study.link, wait_until="commit")
    milliseconds = tab.evaluate(
        """(limit) => Promise.race([usableAfter, new Promise((_, reject) =>
             setTimeout(reject, limit, new Error("the page never became usable")))])""",
        _PATIENCE_MS,
    )
    return tab, milliseconds / 1000
