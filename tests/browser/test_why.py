from playwright.sync_api import expect

from tests.browser.conftest import choose, tab


def test_attribution_and_patching_follow_the_token_in_view(visit):
    page = visit()
    choose(page, "reverse", "31415")
    tab(page, "Attention")
    panel = page.locator("#why-panel")
    panel.get_by_role("button", name="Occlusion").click()
    expect(panel).to_contain_text("What counts most is “5”.")
    panel.get_by_role("button", name="Patching").click()
    panel.get_by_label("Second input").fill("31475")
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("changes none")
    page.locator(".transport input").fill("2")
    expect(panel).to_contain_text("In place of “1”, the second input gives “7”")
    expect(panel.locator("canvas.cells")).to_have_count(2)
