"""The exported page beside BertViz's head view, on t5-small with all three kinds of attention.

BertViz's page fetches require.js, d3 and jQuery; npm's copies stand in for those, and are not counted in its size.
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from bertviz import head_view
from playwright.sync_api import Browser

import explorer
from benchmarks.page import SCREEN, painted, switches
from benchmarks.serving import chromium
from benchmarks.timing import Rows, show

LIBRARIES = {"require": "requirejs/require.js", "d3": "d3/dist/d3.min.js", "jquery": "jquery/dist/jquery.min.js"}
WORDS = "the old bridge stays open when the river is low and all children walk to school".split()


def opened(browser: Browser, path: Path, ready: str, folder: Path) -> tuple[object, float]:
    page = browser.new_page(**SCREEN)
    page.set_default_timeout(100_000)

    def local_copy(route: object) -> None:
        name = next(name for name in LIBRARIES if f"/{name}" in route.request.url)
        route.fulfill(path=folder / "node_modules" / LIBRARIES[name])

    page.route(lambda url: url.startswith("http"), local_copy)
    started = time.perf_counter()
    page.goto(path.as_uri(), wait_until="commit")
    page.wait_for_function(f"document.querySelector({ready!r})")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return page, time.perf_counter() - started


def run() -> Rows:
    model = explorer.load("google-t5/t5-small", "cpu")
    rows = [["Tokens a side", "Page size: ours, BertViz, ratio", "Drawn after", "Switching layer"]]
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder = Path(scratch)
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", scratch, "requirejs@2.3.6", "d3@5.7.0", "jquery@2.2.4"],
            check=True,
        )
        for length in (16, 64, 128):
            text = " ".join((WORDS * 9)[: length - 1])
            trace = model.decode(text, "teacher-forced", reference=text)
            assert trace.attention("cross").shape[-2:] == (length, length)
            trace.save_html(folder / "ours.html")
            maps = {
                f"{kind}_attention": list(torch.tensor(trace.attention(kind))[:, None])
                for kind in ("encoder", "decoder", "cross")
            }
            labels = trace.source.tokens.labels
            html = head_view(**maps, encoder_tokens=labels, decoder_tokens=labels, html_action="return").data
            (folder / "theirs.html").write_text(f"<meta charset=utf-8>{html}", "utf-8")

            page, ours = opened(browser, folder / "ours.html", "#overview svg", folder)
            switch = statistics.median(switches(page, [f"cross.{layer}.0" for layer in range(1, 6)]))
            page.close()
            page, theirs = opened(browser, folder / "theirs.html", "svg line", folder)
            change = "(e => {{ e.value = {}; e.dispatchEvent(new Event('change')) }})(document.querySelector('#layer'))"
            their_switch = statistics.median(
                painted(page, change.format(layer), "document.querySelector('#layer').value") for layer in (1, 2, 3)
            )
            page.close()
            sizes = [(folder / name).stat().st_size / 1e6 for name in ("ours.html", "theirs.html")]
            times = (f"{show(a)}, {show(b)}, {b / a:.1f}x" for a, b in ((ours, theirs), (switch, their_switch)))
            rows.append([str(length), f"{sizes[0]:.1f} MB, {sizes[1]:.1f} MB, {sizes[1] / sizes[0]:.1f}x", *times])
    return rows
