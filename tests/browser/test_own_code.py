"""A student mends their attention, with the app open beside the editor."""

import math

from playwright.sync_api import expect

from tests.browser.conftest import choose, drawn, idle, running_app, tab
from tests.ui.test_own_code import CAESAR, RIGHT, UNMASKED


def above_the_diagonal(page):
    found = drawn(page, "decoder")
    size = len(found["columns"])
    return [found["values"][row * size + key] for row in range(size) for key in range(row + 1, size)]


def test_the_page_follows_the_file(visit, tmp_path):
    (file := tmp_path / "mine.py").write_text(UNMASKED)
    with running_app("--device", "cpu", "--code", file) as address:
        page = visit(address)
        choose(page, "reverse", "3141592")
        page.keyboard.press("End")
        expect(page.locator("#own-parts")).to_contain_text("The first difference is in the attention weights")
        assert max(above_the_diagonal(page)) > 0.01
        for kind in ("SVG", "CSV", "PNG"):
            page.locator('[data-kind="decoder"] .saves summary').click()
            with page.expect_download() as download:
                page.get_by_role("button", name=kind).click()
            assert (b"PNG" if kind == "PNG" else b"Replaced by your own code") in download.value.path().read_bytes()

        file.write_text(RIGHT + CAESAR)
        expect(page.locator("#own-parts")).to_contain_text("the same numbers")
        assert all(map(math.isnan, above_the_diagonal(page)))  # drawn as masked

        file.write_text(RIGHT.replace("scores.softmax", "scores.soft_max") + CAESAR)
        expect(page.locator("#messages")).to_contain_text("mine.py, line 14, in attention: AttributeError")
        page.get_by_label("Use your attention").uncheck()
        expect(page.locator("#own-parts")).to_contain_text("own code: look_ahead_mask")
        page.get_by_role("button", name="Step through mask_predict").click()
        expect(page.locator(".lane.lane1 .agreement")).to_have_text("Mask-Predict: the same output")
        tab(page, "Inside")
        page.locator(".stop.feed_forward").first.click()
        expect(page.locator(".own-code")).to_contain_text("torch.relu(x @ w1 + b1)")
        page.get_by_role("button", name="Train on caesar").click()
        expect(page.locator("#data")).to_contain_text("The first pairs from caesar")
        page.reload()
        idle(page)
        expect(page.get_by_label("Use your attention")).not_to_be_checked()
