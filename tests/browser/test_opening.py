from playwright.sync_api import expect

from tests.conftest import ROOT


def test_the_picker_opens_another_model(visit):
    page = visit()
    before = page.input_value("#model")
    page.select_option("#model", label="Open another model…")
    expect(page.locator("#model")).to_have_value(before)
    page.get_by_label("Hub id or folder").fill(str(ROOT / "checkpoints/copy"))
    page.keyboard.press("Enter")
    expect(page.locator("#model option:checked")).to_contain_text("copy")
    expect(page.locator("#opening")).to_have_count(0)
