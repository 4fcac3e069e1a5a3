"""The page in Chromium, beside `gr.Plot`."""

import statistics
import tempfile
import time

from playwright.sync_api import Browser, Page

import explorer
from benchmarks.serving import UNTIL_PAINTED, chromium, served
from benchmarks.timing import HEADER, Rows, p95, row, show
from explorer.tasks.tatoeba import own_sentences

SENTENCES = [str(example.source) for example in own_sentences()]
SCREEN = {"viewport": {"width": 1366, "height": 768}}
KEY = "document.body.dispatchEvent(new KeyboardEvent('keydown', {{key: '{}', bubbles: true}}))"
STEP = "document.querySelector('#player').dataset.step"


def painted(page: Page, act: str, read: str) -> float:
    return page.evaluate(UNTIL_PAINTED, [act, read]) / 1000


def start_up(browser: Browser, ready: str, *arguments: str) -> float:
    page, started = browser.new_page(**SCREEN), time.perf_counter()
    with served(*arguments) as (address, _):
        page.goto(address, wait_until="commit")
        page.wait_for_function(f"document.querySelector({ready!r})")
        spent = time.perf_counter() - started
        page.close()
        return spent


def steps(page: Page) -> list[float]:
    page.keyboard.press("Home")
    return [painted(page, KEY.format(key), STEP) for key in (["ArrowRight"] * 4 + ["ArrowLeft"] * 4) * 8]


def switches(page: Page, heads: list[str]) -> list[float]:
    """Until the large heatmap holds the head, fetched or not."""
    page.get_by_role("tab", name="Attention").click()
    page.get_by_role("button", name="Cross-attention", exact=True).click()
    read = (
        "(e => e?.spec ? (window.last = e.ariaLabel + e.spec.values[1]) : window.last)"
        "(document.querySelector('.enlarged div.heatmap'))"
    )
    times = []
    for head in heads:
        page.wait_for_timeout(300)
        times.append(painted(page, f"document.querySelector('[data-head=\"{head}\"]').click()", read))
    return times


def frame_times(page: Page) -> list[float]:
    """Between two frames of the Overview: while it plays, and while a step is taken in every frame."""
    script = """async (keys) => {
      const times = [await new Promise(requestAnimationFrame)];
      for (let frame = 0; frame < 240; frame++) {
        const key = frame % 12 < 6 ? "ArrowRight" : "ArrowLeft";
        if (keys) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        times.push(await new Promise(requestAnimationFrame));
      }
      return times.slice(1).map((time, frame) => (time - times[frame]) / 1000);
    }"""
    page.get_by_role("tab", name="Overview").click()
    page.get_by_role("button", name="Play").click()
    playing = page.evaluate(script, False)
    page.get_by_role("button", name="Pause").click()
    return [*playing, *page.evaluate(script, True)]


def frame_rate(work: str, times: list[float]) -> list[str]:
    return [work, f"{len(times) / sum(times):.0f} frames a second", "", "", "", "60"]


def ours(page: Page) -> tuple[list[float], list[float]]:
    runs = []
    page.get_by_role("tab", name="Decode").click()
    for sentence in SENTENCES[:24]:
        page.fill("#source input", sentence)
        runs.append(
            painted(
                page,
                "document.querySelector('#source button').click()",
                "document.querySelector('.output').textContent",
            )
        )
    return runs, steps(page)


def theirs(page: Page) -> tuple[list[float], list[float]]:
    read = (
        "(t => t.length === 3 && new Set(t).size === 1 ? (window.last = t[0]) : window.last)"
        "([...document.querySelectorAll('.gtitle')].map(e => e.textContent))"
    )
    runs = []
    for sentence in SENTENCES[:24]:
        page.fill("#source textarea, #source input", sentence)
        runs.append(painted(page, "document.querySelector('#run').click()", read))
    return runs[1:], [painted(page, "document.querySelector('#step').click()", read) for _ in range(24)]


def paper_preset(page: Page) -> Rows:
    """An untrained model of that size, on 128 tokens a side."""
    with tempfile.TemporaryDirectory() as folder:
        explorer.train(
            "copy",
            preset="paper",
            steps=1,
            batch_size=1,
            device="cpu",
            on_progress=lambda _: None,
            out=folder,
            nat=True,
        )
        page.get_by_role("tab", name="Train").click()
        page.get_by_label("a model's folder").fill(folder)
        page.keyboard.press("Enter")
        page.wait_for_selector("text=is now the current model")
        page.get_by_role("tab", name="Decode").click()
        page.fill("#source input", "1234567890" * 12 + "1234567")
        page.keyboard.press("Enter")
        page.wait_for_selector("#player[data-steps='128'][aria-busy=false]", timeout=120_000)
    stepping = steps(page)
    page.keyboard.press("End")
    switching = switches(page, [f"cross.{layer}.{head}" for layer in range(6) for head in (1, 3, 5)])
    return [
        spread("`paper`, 128 tokens: step", stepping),
        spread("`paper`, 128 tokens: switch head", switching),
        frame_rate("`paper`, 128 tokens: the Overview", frame_times(page)),
    ]


def spread(work: str, times: list[float]) -> list[str]:
    return [
        f"{work}, median / p95",
        f"{show(statistics.median(times))} / {show(p95(times))}",
        "",
        "",
        "",
        "about 50 ms",
    ]


def run() -> Rows:
    median = statistics.median
    with chromium() as browser:
        starts = [
            (
                start_up(browser, "#overview svg", "app.py"),
                start_up(browser, "h1", "-m", "benchmarks.plot_page", "empty"),
            )
            for _ in range(3)
        ]
        with served("-m", "benchmarks.plot_page") as (address, _):
            page = browser.new_page(**SCREEN)
            page.goto(address)
            peer_runs, peer_steps = theirs(page)
            page.close()
        with served("app.py") as (address, _):
            page = browser.new_page(**SCREEN)
            page.goto(address)
            page.wait_for_selector("#overview svg")
            frames = frame_times(page)
            runs, stepping = ours(page)
            switching = switches(page, [f"cross.{layer}.{head}" for layer in range(3) for head in range(3)] * 2)
            large = paper_preset(page)
    own, empty = map(median, zip(*starts, strict=True))
    return [
        HEADER,
        row("Run pressed to first frame", median(runs), "`gr.Plot` round trip", median(peer_runs), 2),
        row("Step to next frame", median(stepping), "`gr.Plot` round trip", median(peer_steps), 5),
        row("`python app.py` to the first picture", own, "empty Gradio page that imports torch", empty, 1 / 1.5),
        spread("Step", stepping),
        spread("Switch layer or head", switching),
        frame_rate("The Overview, playing and stepping", frames),
        *large,
    ]
