"""Starts apps on the loopback, and a browser to look at them."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import Browser, sync_playwright

from benchmarks.timing import ROOT


@contextmanager
def served(*arguments: object, wait_at: str = "", **environment: str) -> Iterator[tuple[str, subprocess.Popen]]:
    """Runs Python with these arguments, and gives the address once something listens there.

    That is on a free port, unless the arguments make it listen at `wait_at`.
    """
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    where = {"GRADIO_SERVER_PORT": str(port), "GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_ANALYTICS_ENABLED": "False"}
    port = urlsplit(wait_at).port or port
    home = tempfile.TemporaryDirectory()  # never the user's own models
    where["SEQ2SEQ_EXPLORER_HOME"] = home.name
    command = [sys.executable, *map(str, arguments)]
    app = subprocess.Popen(command, cwd=ROOT, env=os.environ | where | environment, stdout=subprocess.DEVNULL)
    try:
        for _ in range(6000):
            assert app.poll() is None, "the app has ended"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}/", app
    finally:
        app.terminate()
        app.wait()
        home.cleanup()


@contextmanager
def chromium(*arguments: str) -> Iterator[Browser]:
    """The one that CHROMIUM names, or the system's, or else Playwright's own."""
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking", "--disable-component-update", *arguments]
        )


# Milliseconds from running `act` until `read` gives something new and the frame after that is on the screen.
# It acts at a random moment of a frame, as a person does, not always just after the last one.
UNTIL_PAINTED = """async ([act, read]) => {
  await new Promise((done) => setTimeout(done, 50 + Math.random() * 50));
  const before = eval(read), started = performance.now();
  eval(act);
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  do await frame(); while (eval(read) === before && performance.now() - started < 60000);
  return performance.now() - started;
}"""
