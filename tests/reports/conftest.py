from pathlib import Path

import pytest
from browser import CHROMIUM, DESKTOP, Tab, chromium


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    with chromium() as started:
        yield started


@pytest.fixture
def open_page(browser):
    """Open a local file. A script's error, or a request for anything else, fails the test."""
    faults, contexts = [], []

    def note(request):
        if not request.url.startswith(("file:", "data:")):
            faults.append(request.url)

    def opened(path, **device):
        context = browser.new_context(**DESKTOP | device, permissions=["clipboard-read"])
        contexts.append(context)
        tab = Tab(context.new_page())
        tab.set_default_timeout(20_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", note)
        tab.goto(Path(path).resolve().as_uri())
        tab.settle()
        return tab

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
