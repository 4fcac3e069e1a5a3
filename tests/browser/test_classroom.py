import http.client
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest
import torch
from axe_playwright_python.sync_playwright import Axe
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from tests.browser.conftest import choose, lane, running_app, settle, tab
from tests.conftest import ROOT
from tests.helpers import serving, spoken, write_audio


def test_the_language_follows_the_browser_and_the_switch(visit):
    page = visit(locale="zh-CN")
    expect(page.locator(".maps h3").last).to_have_text("交叉注意力")
    choose(page, "reverse", "x")
    expect(page.locator("#messages")).to_contain_text("从未见过")
    page.locator("#language").click()
    expect(page.locator("#messages")).to_contain_text("never saw")
    page.reload()
    expect(page.get_by_role("tab", name="Decode")).to_be_visible()


def test_a_lesson_drives_the_tabs_and_points(visit):
    page = visit()
    page.get_by_role("button", name="Lessons").click()
    page.get_by_role("button", name="Cross-attention", exact=False).first.click()
    expect(page.locator("#model")).to_have_value("reverse")
    while not page.locator(".option").count():
        page.locator("#lesson-next").click()
        expect(page.locator("#sidebar-panel")).to_have_attribute("aria-busy", "false")
    page.locator(".option").first.click()
    while not page.locator(".lesson .note").count():
        page.locator("#lesson-next").click()
        expect(page.locator("#sidebar-panel")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".lesson .note")).to_contain_text("predicted")
    expect(page.locator('[data-kind="cross"]')).to_have_css("outline-width", "4px")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
def test_no_serious_accessibility_violation_and_no_sideways_scrolling(visit, scheme, width):
    page = visit(color_scheme=scheme, viewport={"width": width, "height": 768})
    choose(page, "reverse")
    lane(page, 0, "beam")
    lane(page, 1, "draft-verify")
    page.get_by_role("button", name="Lessons").click()
    for name, ready in {
        "Overview": "#overview svg",
        "Decode": ".tree",
        "Attention": "#cell-weight",
        "Inside": ".stop-page",
        "Compare": "#compare-panel p",
        "Train": "#snapshot-slider",
    }.items():
        tab(page, name)
        page.wait_for_selector(ready)
        found = Axe().run(page, context=".s2s").response["violations"]
        assert not [(v["id"], v["nodes"][0]["html"][:200]) for v in found if v["impact"] in ("serious", "critical")], (
            name
        )
        assert page.evaluate("document.documentElement.scrollWidth") == width, name


def test_the_keyboard_alone_reaches_a_slot_and_an_alternative(visit):
    page = visit()
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.choice + .choice')"):
            break
    page.keyboard.press("Space")
    expect(lane(page, 0).locator(".forced")).to_have_count(1)


def test_over_plain_http_a_link_is_copied_and_outlives_the_server(visit, address, tmp_path):
    with running_app("--classroom", TMPDIR=str(tmp_path)) as first:
        page = visit(first.replace("127.0.0.1", "class.test"))
        choose(page, "speech")
        page.get_by_role("button", name="Record").click()
        expect(page.locator("#messages")).to_contain_text("only over HTTPS")
        choose(page, "dates", "4 July 1976")
        lane(page, 1, "nat-end")
        page.keyboard.press("ArrowRight")
        page.get_by_role("button", name="Share").click()
        page.get_by_role("button", name="Copy the link").click()
        expect(page.locator(".qr")).to_be_visible()
        page.locator("#source input").fill("")
        page.keyboard.press("ControlOrMeta+v")
        link = page.locator("#source input").input_value()
        tab(page, "Train")
        expect(page.locator("#models-panel h2")).to_be_visible()
        assert page.get_by_label("a model's folder").count() == 0
    assert not list(tmp_path.glob("seq2seq-explorer-*"))  # the stopped app has left no files
    later = visit(address + link[link.index("#") :])
    expect(lane(later, 1).locator("select")).to_have_value("nat-end")
    expect(lane(later, 0).locator(".output")).to_have_text("1976-07-04")
    expect(later.locator("#player")).to_have_attribute("data-step", "2")


def test_https_with_a_class_password(visit, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=class -keyout {key} -out {certificate}"
    subprocess.run(command.split(), check=True, capture_output=True)
    with running_app("--password", "密码", "--certificate", certificate, "--key", key) as address:
        address = address.replace("http:", "https:")
        page = visit(address, ready="input[type=password]")
        assert page.request.post(f"{address}gradio_api/component_server", data={}).status == 401
        page.locator("input[type=text]").fill("anyone")
        page.locator("input[type=password]").fill("密码")
        page.get_by_role("button", name="Login").click()
        expect(page.locator("#player")).to_be_visible()


def proxy(target):
    """Serves the app under /lab, and at /frame a page that embeds it."""

    class Proxy(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def forward(self):
            body, status = (
                f'<iframe src="http://127.0.0.1:{self.server.server_port}/lab/" width=1300></iframe>'.encode(),
                200,
            )
            headers = [("Content-Type", "text/html")]
            if self.path.startswith("/lab/"):
                connection = http.client.HTTPConnection(target.split("/")[2], timeout=30)
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                connection.request(
                    self.command, self.path[4:], sent, dict(self.headers) | {"X-Forwarded-Host": self.headers["Host"]}
                )
                response = connection.getresponse()
                body, status, headers = response.read(), response.status, response.getheaders()
            self.send_response(status)
            for name, value in headers:
                if name.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = forward

    return serving(Proxy)


def test_as_a_space_under_a_sub_path_in_a_frame(visit, tmp_path):
    with running_app(GRADIO_ROOT_PATH="/lab") as address, proxy(address) as outer:
        frame = visit(outer.replace("127.0.0.1", "localhost") + "/frame", ready="iframe").frames[1]
        frame.wait_for_selector("#player[data-step]")
        frame.select_option("#model", "speech")
        frame.set_input_files("#sound input", write_audio(tmp_path / "a.wav", spoken("60"), 8000))
        expect(frame.locator(".result b")).to_have_text("six zero")
        frame.select_option("#model", "reverse")
        settle(frame)
        tab(frame, "Train")
        expect(frame.locator("#snapshots-panel .js-plotly-plot")).to_be_visible()


def test_gradio_client_reaches_decode_and_attention_and_nothing_else(address, load, tmp_path):
    client = Client(address, verbose=False)
    assert list(client.view_api(print_info=False, return_format="dict")["named_endpoints"]) == ["/decode", "/attention"]
    assert (
        client.predict(model="reverse", source="1234", decoder="beam", options={"width": 2}, api_name="/decode")["text"]
        == "4321"
    )
    clip = handle_file(write_audio(tmp_path / "a.wav", spoken(), 8000))
    assert client.predict(model="speech", audio=clip, api_name="/decode")["text"] == "three one four"
    weights = client.predict(model="reverse", source="1234", kind="decoder", api_name="/attention")
    assert weights[1][2][3] == pytest.approx(
        load("reverse").decode("1234").attention("decoder")[1, 2, 3].tolist(), abs=1e-5
    )
    with pytest.raises(AppError, match="no model"):
        client.predict(model=str(tmp_path), source="1", api_name="/decode")


def test_on_zero_gpu_the_visitors_own_event_asks_and_a_refusal_is_no_failure(visit, tmp_path):
    space = {"SPACES_ZERO_GPU": "true", "STAND_IN_QUOTA": "0", "STAND_IN_LOG": str(tmp_path / "token")}
    with running_app(PYTHONPATH=str(ROOT / "tests/ui/stand_in"), SPACE_ID="user/space", **space) as address:
        page = visit(address, extra_http_headers={"X-IP-Token": "this visitor"})
        tab(page, "Train")
        page.get_by_text("Settings", exact=True).click()
        page.get_by_label("steps", exact=True).fill("20000")
        page.locator("#start").click()
        expect(page.locator(".run")).to_contain_text("goes on on the CPU")
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".run")).to_contain_text("Stopped at step")
    assert (tmp_path / "token").read_text() == "this visitor"


@pytest.mark.skipif(not torch.version.cuda, reason="on ZeroGPU, `spaces` needs a CUDA build of torch (but no GPU)")
def test_it_starts_on_zero_gpu_with_the_real_spaces_package(visit):
    """ZeroGPU's scheduler is a stand-in that takes the start-up report and then has no GPU to give."""
    asked = []

    class Scheduler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            asked.append(self.path.split("?")[0])
            self.send_response(200 if "startup" in self.path else 503)
            self.send_header("Content-Length", "0")
            self.end_headers()

    space = {"SPACE_ID": "user/space", "SPACES_ZERO_GPU": "true"}
    with (
        serving(Scheduler) as scheduler,
        running_app(SPACES_ZERO_DEVICE_API_URL=scheduler, **space) as address,
    ):
        page = visit(address)
        tab(page, "Train")
        expect(page.locator("#train-panel")).to_contain_text("on ZeroGPU")
        page.get_by_text("Settings", exact=True).click()
        page.get_by_label("steps", exact=True).fill("20000")
        page.locator("#start").click()
        expect(page.locator(".run")).to_contain_text("goes on on the CPU")
        tab(page, "Decode")
        choose(page, "reverse", "1234")
        expect(lane(page, 0).locator(".output")).to_have_text("4321")
    assert asked[:2] == ["/startup-report", "/schedule"]
