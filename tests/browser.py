"""Opening a page in headless Chromium."""

import base64
import io
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
OFFLINE = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
OFFLINE += " --disable-background-networking --disable-component-update"
REPORT = """.catch(String).then((seen) => {
  document.documentElement.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}SEEN`;
});"""


def visit(page, promise):
    """Run a script on the page, and return the value of the promise that it ends in."""
    script = f"<script>{promise}{REPORT}</script>"
    page.write_text(page.read_text(encoding="utf-8") + script, encoding="utf-8")
    command = [CHROMIUM, *OFFLINE.split(), "--dump-dom", "--virtual-time-budget=60000"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    command += [f"--user-data-dir={page.parent / 'profile'}", page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(unquote(done.stdout.split("SEEN")[1]))


DESKTOP = {"viewport": {"width": 1200, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


class Tab:
    """A Playwright page, with the few steps that every test of a page takes."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settle(self):
        """Wait until the page has loaded its pictures and painted them."""
        self.page.wait_for_selector("body:not([aria-busy])")
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def tab_to(self, selector):
        """Reach a control by the Tab key alone."""
        for _ in range(80):
            self.page.keyboard.press("Tab")
            if self.page.evaluate("(it) => document.activeElement.matches(it)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    def leave_and_come_back(self, folder):
        (folder / "other.html").write_text("<title>Another page</title>")
        self.page.goto((folder / "other.html").as_uri())
        self.page.go_back()
        self.settle()

    def picture(self):
        """The RGBA pixels of the viewer's canvas."""
        self.settle()
        address = self.page.evaluate("document.getElementById('picture').toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))))

    def is_in_view(self, selector):
        """Whether an element is wholly on the screen, with nothing over its middle."""
        return self.page.locator(selector).evaluate("""(it) => {
          const { left, top, right, bottom } = it.getBoundingClientRect();
          const seen = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
          const inside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight + 1;
          return inside && it.contains(seen);
        }""")

    def fits_a_phone_in_the_dark(self):
        paper = np.asarray(Image.open(io.BytesIO(self.page.screenshot())))[:, 1, :3]
        width = self.page.evaluate("document.documentElement.scrollWidth")
        return width == PHONE["viewport"]["width"] and paper.max() < 64


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split())
