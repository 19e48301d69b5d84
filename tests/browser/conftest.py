"""One real Chromium for all the tests of pages."""

import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("SIMKIT_REQUIRE_BROWSER") else pytest.skip)("There is no chromium on PATH.")
    from playwright.sync_api import sync_playwright

    # Playwright keeps an event loop running in this thread, so it stops before other tests need their own.
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails on any error in the console, and on a request for anything but that file."""
    pages, problems = [], []

    def open_page(path, width=1280, height=800):
        address = Path(path).resolve().as_uri()
        page = browser.new_page(viewport={"width": width, "height": height}, offline=True)
        pages.append(page)

        def requested(request):
            if request.url.partition("#")[0] != address and not request.url.startswith(("data:", "about:")):
                problems.append(f"request for {request.url}")

        page.on("request", requested)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack or error.message))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
