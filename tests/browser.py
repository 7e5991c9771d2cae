"""Opening a page in headless Chromium."""

import json
import os
import shutil
import subprocess
from urllib.parse import unquote

import pytest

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
