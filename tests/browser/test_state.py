"""The page recovers, keeps the user's work, and acts on what is on the screen."""

import xml.dom.minidom

from playwright.sync_api import expect

from benchmarks.serving import served
from tests.browser.conftest import choose, drawn, idle, lane, settle, tab
from tests.browser.network import set_network
from tests.browser.test_decode import save
from tests.helpers import WORDS


def test_a_failed_first_request_a_network_drop_and_a_restart_all_mend_themselves(visit):
    with served("app.py", OMP_NUM_THREADS="1") as (address, _):
        page = visit(address)
        set_network(page, drop=1)
        page.reload()
        expect(page.locator("#messages")).to_contain_text("does not answer")
        set_network(page, drop=0)
        choose(page, "reverse", "1234")
        expect(page.locator("#messages")).to_be_empty()
    page.select_option("#model", "sort")
    tab(page, "Inside")
    expect(page.locator("#messages")).to_contain_text("does not answer")
    with served("app.py", "--port", address.split(":")[2].strip("/"), OMP_NUM_THREADS="1", wait_at=address):
        expect(page.locator(".stop-page")).to_be_visible()
        expect(page.locator(".about")).to_contain_text("Sorts")
        expect(page.locator("#messages")).to_be_empty()


def test_on_a_slow_network_actions_take_what_is_on_the_screen(visit, address):
    page = visit()
    choose(page, "reverse", "31415")
    tab(page, "Attention")
    page.get_by_role("button", name="Share").click()
    idle(page)
    set_network(page, delay=900)
    page.get_by_role("button", name="Encoder self-attention", exact=True).click()
    page.locator('[data-head="encoder.1.2"]').click()
    page.get_by_role("button", name="Switch this head off").click()
    link = page.locator("#link").input_value()
    expect(page.locator(".thumbnail.off")).to_have_attribute("data-head", "encoder.1.2")
    page.get_by_role("button", name="Rank all heads").click()
    ranked = visit(page.locator("#link").input_value(), ready=".ranking")
    for other in (visit(link), ranked):
        expect(other.locator('.thumbnail.off[aria-pressed="true"]')).to_have_attribute("data-head", "encoder.1.2")
    tab(page, "Inside")
    page.get_by_role("button", name="Next ▶").dblclick()
    expect(page.locator(".stop-page h2")).to_have_text("Encoder, layer 1: Layer norm")


def test_typing_recording_and_uploads_outlast_other_choices(visit):
    page = visit()
    page.fill("#source input", "half a sent")
    page.locator("#language").click()
    expect(page.locator("#source button")).to_have_text("运行")
    page.locator("#language").click()
    expect(page.locator("#source input")).to_have_value("half a sent")
    choose(page, "speech")
    page.get_by_role("button", name="Record").click()
    page.wait_for_timeout(2500)  # for the voice to finish
    choose(page, "copy")
    page.get_by_role("button", name="Stop recording").click()
    expect(page.locator("#messages")).to_contain_text("recording is kept")
    choose(page, "speech-translate")
    expect(lane(page, 0).locator(".output")).to_have_text("九二")
    tab(page, "Train")
    page.get_by_label("Task").select_option("pairs")
    page.locator(".paste textarea").fill(pasted := "".join(f"{word},{word}s\n" for word in WORDS))
    page.get_by_role("button", name="Use pasted text").click()
    page.locator("#swap").click()
    for task in ("copy", "pairs"):
        page.get_by_label("Task").select_option(task)
        idle(page)
    expect(page.locator("#data td").first).to_have_text("bans")
    expect(page.locator(".paste textarea")).to_have_value(pasted)


def test_share_and_the_back_button_keep_the_place_in_a_lesson(visit):
    page = visit()
    page.get_by_role("button", name="Lessons").click()
    page.locator("aside li button").nth(5).press("Enter")
    expect(page.locator("aside h2")).to_be_focused()
    page.locator("#lesson-next").click()
    expect(page.locator(".lesson .kind")).to_contain_text("2 of")
    for _ in range(2):
        page.get_by_role("button", name="Share").click()
    tab(page, "Compare")
    page.go_back()
    expect(page.locator("#player")).to_be_visible()
    expect(page.locator(".lesson .kind")).to_contain_text("2 of")
    page.go_back()
    expect(page.locator(".lesson .kind")).to_contain_text("1 of")
    page.go_back()
    expect(page.locator("#model")).to_have_value("translate")


def test_a_blank_is_marked_and_undo_and_other_options_keep_what_they_should(visit):
    page = visit()
    choose(page, "reverse")
    nat = lane(page, 1, "mask-predict")
    nat.get_by_title("Force 9 slots").click()
    expect(nat.locator(".slot")).to_have_count(9)
    nat.locator(".slot").nth(1).click()
    nat.get_by_role("button", name="Blank it").click()
    expect(page.locator(".caption")).to_contain_text("You blanked slot 2")
    nat.get_by_role("button", name="Undo").click()
    expect(nat.locator(".original")).to_have_count(0)
    expect(nat.get_by_label("length", exact=True)).to_have_value("9")
    nat.locator(".typed").fill("7")
    page.keyboard.press("Enter")
    settle(page)
    nat.get_by_label("passes").fill("4")
    page.keyboard.press("Tab")
    expect(page.locator("#player")).to_have_attribute("data-steps", "8")
    expect(nat.locator(".pinned .written")).to_have_text("7")


def test_messages_and_zooms_clear(visit):
    page = visit()
    choose(page, "reverse", "x")
    choose(page, "copy", "1234567890")
    expect(page.locator("#messages")).to_be_empty()
    lane(page, 1).get_by_role("spinbutton").fill("999")
    page.keyboard.press("Enter")
    expect(page.locator("#messages")).to_contain_text("from 1 to 128")
    page.locator("h1").click()
    expect(page.locator("#messages")).to_be_empty()
    expect(lane(page, 1).get_by_role("spinbutton")).to_have_value("")
    heatmap = page.locator('[data-kind="encoder"]')
    box = heatmap.locator(".cells").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 60, box["y"] + 60)
    page.mouse.up()
    assert heatmap.locator("svg text").count() < 10
    choose(page, "copy", "0987654321")
    expect(heatmap.locator("svg text")).to_have_count(22)


def test_a_cell_by_keyboard_and_by_tap_and_the_outline_is_the_cell_explained(visit, load):
    page = visit(has_touch=True)
    choose(page, "reverse", "31415")
    tab(page, "Attention")
    page.keyboard.press("End")
    page.locator('[data-head="cross.1.0"]').click()
    heatmap, weights = (
        page.locator(".enlarged .heatmap").first,
        load("reverse").decode("31415").attention("cross")[1, 0],
    )
    box = heatmap.locator(".cells").bounding_box()
    heatmap.locator(".cells").tap(position={"x": box["width"] * 0.25, "y": box["height"] * 0.75})
    expect(heatmap.locator(".tip")).to_contain_text(f"{weights[4, 1]:.3f}")
    page.locator(".enlarged .saves summary").first.focus()
    for key in ("Tab", "Tab", "ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(heatmap.locator(".tip")).to_contain_text(f"{weights[3, 2]:.3f}")
    expect(page.locator("#cell-weight")).to_contain_text(f"= {weights[3, 2]:.3f}")
    for taking in (page.locator(".attention-bar select"), page.locator("#cell-panel .scrolls")):
        taking.press("Home")
    expect(page.locator("#player")).to_have_attribute("data-step", "6")
    page.get_by_role("button", name="First pass").click()
    row, column = heatmap.evaluate("element => element.spec.cell")
    expect(page.locator("#cell-weight")).to_contain_text(f"= {weights[row, column]:.3f}")
    assert row == drawn(page, "cross")["focus"] == 0


def test_a_control_character_does_not_break_a_saved_figure(visit):
    page = visit()
    choose(page, "translate", "Hola \x01 amigo")
    assert (
        xml.dom.minidom.parseString(save(page, page.locator('[data-kind="encoder"]'), "SVG")).documentElement.tagName
        == "svg"
    )
