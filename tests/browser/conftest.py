"""Real browsers for the tests of pages: Chromium, and also Firefox for tests marked `in_both_browsers`."""

import os
import shutil
from pathlib import Path

import pytest

from tests.browser import firefox


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("SIMKIT_REQUIRE_BROWSER") else pytest.skip)(f"There is no {names[0]} on PATH.")
    return found


class Chromium:
    def __init__(self, browser):
        self._browser, self.errors, self.requests = browser, [], []

    def open(self, address, width, height):
        page = self._browser.new_page(viewport={"width": width, "height": height}, offline=True, has_touch=width < 500)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.goto(address)
        return page


@pytest.fixture(scope="package")
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser")
    # Playwright keeps an event loop running in this thread, so it stops before other tests need their own.
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield Chromium(browser)


@pytest.fixture(scope="package", name="firefox")
def real_firefox(tmp_path_factory):
    with firefox.launch(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails on any error in the console, and on a request for anything but that file."""
    pages, addresses = [], set()
    del browser.errors[:], browser.requests[:]

    def open_page(path, width=1280, height=800):
        addresses.add(address := Path(path).resolve().as_uri())
        pages.append(browser.open(address, width, height))
        return pages[-1]

    yield open_page
    for page in pages:
        page.close()
    others = [url for url in browser.requests if url.partition("#")[0] not in addresses]
    assert browser.errors + [url for url in others if not url.startswith(("data:", "about:"))] == []


@pytest.fixture
def watch(open_page, tmp_path):
    """Opens the player of a model or a result."""
    import simkit as sk
    from tests.browser.player import Player

    def watch(result, width=1280, **options):
        result = sk.run(result) if isinstance(result, sk.Model) else result
        return Player(open_page(sk.animate(result, **options).save(tmp_path / "player.html"), width=width))

    return watch
