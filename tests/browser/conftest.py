import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.serving import chromium, served
from tests.browser import network
from tests.helpers import spoken, write_audio

expect.set_options(timeout=30_000)


@contextmanager
def running_app(*arguments, **environment):
    with served("app.py", *arguments, OMP_NUM_THREADS="1", **environment) as (address, _):
        yield address


@pytest.fixture(scope="session")
def private_app(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with running_app("--device", "cpu", SEQ2SEQ_EXPLORER_HOME=str(home)) as found:
        yield found, home


@pytest.fixture
def address(private_app):
    """Of an app that holds no models yet."""
    for model in private_app[1].glob("models/own-*"):
        shutil.rmtree(model)
    return private_app[0]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Its microphone says "nine two" once."""
    voice = write_audio(tmp_path_factory.mktemp("microphone") / "voice.wav", spoken("92", 48_000), 48_000)
    arguments = [
        "--host-resolver-rules=MAP class.test 127.0.0.1",
        *(
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={voice}%noloop",
        ),
    ]
    with chromium(*arguments) as started:
        yield started


@pytest.fixture
def visit(browser, request):
    """Opens a page as a new visitor. A script error, or a request that leaves this computer, fails the test."""
    contexts, problems = [], []

    def open_page(url=None, ready="#player[data-step]", opens="decode", **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1366, "height": 768}, "ignore_https_errors": True} | options)
        )
        contexts[-1].add_init_script(f"try {{ {network.SCRIPT} }} catch {{}}")  # a frame may have no storage
        page = contexts[-1].new_page()
        page.requests = []
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda sent: page.requests.append(sent.url))
        page.on("request", lambda sent: local(sent.url) or problems.append(sent.url))
        page.goto(url or request.getfixturevalue("address"))
        page.wait_for_selector(ready)
        if opens == "decode" and ready == "#player[data-step]" and "#v=" not in (url or ""):
            page.locator("[role=tab]").nth(1).dispatch_event("click")  # in whichever language
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def local(url):
    return not url.startswith("http") or url.split("/")[2].split(":")[0] in ("127.0.0.1", "localhost", "class.test")


def settle(page):
    """Until the trace that was asked for is drawn."""
    expect(page.locator("#player")).to_have_attribute("aria-busy", "false")


def idle(page):
    """Until nothing more is on its way."""
    for _ in range(2):
        page.wait_for_function(
            """!document.querySelector('.s2s [aria-busy="true"], [data-acting], #loading:not(:empty)')"""
        )
        page.wait_for_timeout(80)


def choose(page, model, source=None):
    page.select_option("#model", model)
    page.wait_for_function(f"document.querySelector('#model').given.value === {model!r}")  # the bar is this model's
    if source is not None:
        expect(page.locator("#bar-panel")).to_have_attribute("aria-busy", "false")  # also if the model was the same
        page.fill("#source input", source)
        page.keyboard.press("Enter")
    settle(page)


def lane(page, index, decoder=None):
    if decoder:
        page.locator(f".lane.lane{index} header select").select_option(decoder)
        settle(page)
    return page.locator(f".lane.lane{index}")


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def drawn(page, kind):
    """The numbers and labels that a heatmap is drawing."""
    script = (
        "e => ({rows: e.spec.rows.labels, columns: e.spec.columns.labels, "
        "focus: e.spec.focus, values: [...e.spec.values]})"
    )
    return page.locator(f'[data-kind="{kind}"] .heatmap').evaluate(script)
