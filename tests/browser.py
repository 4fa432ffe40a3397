"""Real JupyterLab on loopback, started by one of our commands and opened in Chromium."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

PATIENCE = 400_000
"""In milliseconds. The first run of a lesson compiles its learners."""
SETTINGS = {
    # Cells out of view must exist for a test to find them.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def jupyterlab(home, *command):
    """Run `mfrl COMMAND` with Jupyter settings of its own under `home`, and give its page."""
    for plugin, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    folders = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "runtime")}
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--LabApp.expose_app_in_browser=True"]
    arguments = [sys.executable, "-m", "autograder", *command, *options]
    with subprocess.Popen(arguments, env=os.environ | folders) as server:
        try:
            # The server writes this page after the file that describes it.
            while not any(home.glob("runtime/jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.2)
            about = json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=CHROMIUM)
                page = browser.new_page(viewport={"width": 1280, "height": 1000})
                # Nothing here may leave the machine.
                page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
                page.set_default_timeout(PATIENCE)
                expect.set_options(timeout=60_000)
                page.goto(f"{about['url']}?token={about['token']}")
                yield page
                browser.close()
        finally:
            server.terminate()
