import csv
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import explorer
from tests.browser.conftest import choose, drawn, lane, settle, tab
from tests.helpers import HOSTILE, spoken, write_audio

SENTENCE = "El tren llegó veinte minutos tarde."


def test_it_opens_on_a_worked_example_that_fits_the_screen(visit):
    page, size = (
        visit(opens="overview"),
        "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]",
    )
    expect(page.locator("#source input")).not_to_have_value("")
    expect(page.locator("#overview .ribbon").first).to_be_attached()
    assert page.evaluate(size) == [1366, 768]
    tab(page, "Decode")
    expect(page.locator(".maps h3")).to_have_text(
        ["Encoder self-attention", "Masked self-attention", "Cross-attention"]
    )
    assert page.evaluate(size) == [1366, 768]


def test_stepping_makes_no_request_and_draws_the_models_numbers(visit, load):
    page = visit()
    choose(page, "reverse", "31415")
    player, expected = page.locator("#player"), load("reverse").decode("31415")
    page.select_option('[data-kind="cross"] select >> nth=0', "1")
    page.select_option('[data-kind="cross"] select >> nth=1', "2")
    expect(player).to_have_attribute("data-steps", "6")
    page.wait_for_load_state("networkidle")
    page.requests.clear()
    for key, step in [
        ("ArrowRight", 2),
        ("End", 6),
        ("ArrowRight", 6),
        ("Home", 1),
        ("ArrowRight", 2),
        ("ArrowRight", 3),
    ]:
        page.keyboard.press(key)
        expect(player).to_have_attribute("data-step", str(step))
    cross = drawn(page, "cross")
    assert cross["rows"] == ["BEGIN → 5", "5 → 1", "1 → 4", "", "", ""] and cross["columns"] == [*"31415", "END"]
    np.testing.assert_allclose(
        np.reshape(cross["values"], (6, 6))[:3], expected.attention("cross")[1, 2, :3], atol=1e-4
    )
    expect(page.locator(".caption")).to_contain_text("reads “BEGIN 5 1” and picks “4”")

    cells = Image.open(io.BytesIO(page.locator('[data-kind="decoder"] .cells').screenshot())).convert("RGB")
    corner = [cells.getpixel((cells.width * 11 // 12 + shift, cells.height // 12)) for shift in range(7)]
    assert corner.count((200, 204, 212)) == 6  # masked is grey, and hatched
    page.keyboard.press("Space")
    expect(player).to_have_attribute("data-step", "6")
    lane(page, 1).locator(".slot").nth(1).click()
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator(".caption")).to_contain_text("All 5 slots are computed at once. Slot 3 picks “4”")
    expect(page.locator('[data-kind="decoder"] h3')).to_have_text("Decoder self-attention")
    assert not np.isnan(drawn(page, "decoder")["values"]).any() and page.requests == []

    page.locator("#source input").focus()
    page.keyboard.press("ArrowLeft")
    expect(player).to_have_attribute("data-step", "6")


def test_bad_input_shows_its_cause_and_no_stale_picture(visit):
    page = visit()
    choose(page, "reverse", "12x4")
    expect(page.locator("#messages")).to_contain_text("never saw “x”")
    expect(page.locator("#player")).to_be_hidden()
    expect(page.locator("#source input")).to_have_value("12x4")
    page.get_by_role("button", name="112233").click()
    expect(lane(page, 0).locator(".output")).to_have_text("332211")
    expect(page.locator("#messages")).to_be_empty()
    lane(page, 1).get_by_role("spinbutton").fill("999")
    page.keyboard.press("Tab")
    expect(page.locator("#messages")).to_contain_text("from 1 to 128")
    expect(lane(page, 1).get_by_role("spinbutton")).to_have_value("")


def test_beam_tree_grows_and_a_branch_shows_its_own_attention(visit, load):
    page = visit()
    choose(page, "translate", SENTENCE)
    beam = lane(page, 0, "beam")
    expect(beam.locator(".branch")).to_have_count(6)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(beam.locator(".branch.pruned")).to_have_count(6)
    beam.locator('[data-pick="2.2"]').click()
    layer, head = (int(page.locator('[data-kind="cross"] select').nth(index).input_value()) for index in (0, 1))
    expected = load("translate").decode(SENTENCE, "beam").attention("cross", 2, 2)[layer, head]
    np.testing.assert_allclose(drawn(page, "cross")["values"][: expected.size], expected.ravel(), atol=1e-4)


def test_sampling_options_reshape_the_bars(visit):
    page = visit()
    sampled = lane(page, 1, "sample")
    sampled.get_by_label("top-k").fill("1")
    page.keyboard.press("Tab")
    expect(sampled.locator(".choice").first).to_contain_text("→ 100%")
    expect(sampled.locator(".choice").nth(1)).to_contain_text("→ 0%")


def test_one_wrong_step_spreads_except_under_teacher_forcing(visit):
    page = visit()
    choose(page, "two-answers", "3141592")
    greedy = lane(page, 0)
    original = greedy.locator(".output").inner_text()
    greedy.locator(".choice").nth(1).click()
    expect(greedy.locator(".output").first.locator(".word")).to_have_text(list(original[::-1]))
    expect(greedy.locator(".original .word")).to_have_text(list(original))
    assert greedy.locator("mark").count() > 4
    greedy.get_by_role("button", name="Set beside teacher forcing").click()
    expect(lane(page, 1).locator(".written")).to_have_text([original[-1], *original[1:], "END"])
    expect(lane(page, 1).locator(".loss")).to_have_count(8)
    greedy.get_by_role("button", name="Undo").click()
    expect(greedy.locator(".output")).to_have_text([original])
    greedy.locator(".slot").nth(2).click()
    greedy.locator(".typed").fill("7")
    page.keyboard.press("Enter")
    expect(greedy.locator(".forced .written")).to_have_text("7")


def test_length_control_and_what_is_dropped_after_end(visit):
    page = visit()
    choose(page, "reverse", "112233")
    nat = lane(page, 1)
    expect(nat.locator(".output")).to_have_text("332211")
    expect(nat.locator(".repeat")).to_have_count(0)  # these repeats are right
    nat.get_by_title("Force 8 slots").click()
    expect(nat.locator(".slot")).to_have_count(8)
    expect(nat.locator(".repeat").first).to_be_visible()
    for slots, dropped in [("10", 3), ("3", 0)]:
        lane(page, 1, "nat-end").get_by_label("slots").fill(slots)
        page.keyboard.press("Tab")
        expect(nat.locator(".slot")).to_have_count(int(slots))
        expect(nat.locator(".dropped")).to_have_count(dropped)
    expect(page.locator(".notes")).to_contain_text("Cut off")


def test_mask_predict_pins_and_blanks_and_draft_verify_marks(visit):
    page = visit()
    choose(page, "two-answers", "3141592")
    nat = lane(page, 1, "mask-predict")
    nat.locator(".slot").first.click()
    nat.locator(".typed").fill("9")
    page.keyboard.press("Enter")
    expect(nat.locator(".pinned .written")).to_have_text("9")
    expect(nat.locator(".output").first.locator(".word")).to_have_text(list("9543211"))
    page.keyboard.press("End")
    nat.locator(".slot.kept").first.click()
    nat.get_by_role("button", name="Blank it").click()
    expect(page.locator("#player")).to_have_attribute("data-steps", "11")
    choose(page, "translate", SENTENCE)
    checked = lane(page, 1, "draft-verify")
    page.keyboard.press("ArrowRight")
    expect(checked.locator(".accepted").first).to_be_visible()
    expect(checked.locator(".output")).to_have_text(lane(page, 0).locator(".output").inner_text())


@pytest.mark.parametrize("model", ["two-answers", "speech"])
def test_compare_opens_a_disagreement_in_the_player(visit, model):
    page = visit()
    choose(page, model)
    tab(page, "Compare")
    page.get_by_role("button", name="Compare decoders").click()
    expect(page.locator("#compare-panel .js-plotly-plot")).to_have_count(4)
    case = page.locator("#compare-panel .case").first
    text = case.evaluate("button => button.childNodes[1].data")
    case.click()
    expect(lane(page, 1).locator(".output")).to_have_text(text)


def test_upload_microphone_and_listening(visit, tmp_path):
    page = visit()
    choose(page, "speech")
    expect(page.locator(".about")).to_contain_text("digits only")
    page.set_input_files("#sound input", write_audio(tmp_path / "mine.m4a", spoken("507", 44_100), 44_100, "aac"))
    expect(lane(page, 0).locator(".output")).to_have_text("five zero seven")
    expect(page.locator('[data-kind="cross"] .spectrogram canvas')).to_be_visible()
    page.set_input_files("#sound input", write_audio(tmp_path / "long.wav", spoken("12345"), 8000))
    expect(page.locator("#player")).to_have_attribute("data-step", "6")  # the new trace's end, not the old one's
    page.set_input_files("#sound input", tmp_path / "mine.m4a")
    expect(page.locator("#player")).to_have_attribute("data-step", "4")
    page.evaluate(
        "() => { window.played = []; AudioBufferSourceNode.prototype.start = (_, from) => played.push(from); "
        "AudioBufferSourceNode.prototype.stop = () => {} }"
    )
    for index in range(3):
        lane(page, 1).locator(".slot").nth(index).click()
    played = page.evaluate("played")
    assert len(set(played)) == 3 and played == sorted(played)
    page.set_input_files("#sound input", {"name": "notes.wav", "mimeType": "audio/wav", "buffer": b"text"})
    expect(page.locator("#messages")).to_contain_text("not a sound file")
    expect(lane(page, 0).locator(".output")).to_have_text("five zero seven")
    page.get_by_role("button", name="Record").click()
    page.wait_for_selector("[data-recording]")
    page.wait_for_timeout(2500)  # for the voice to finish
    page.get_by_role("button", name="Stop recording").click()
    expect(lane(page, 0).locator(".output")).to_have_text("nine two")


def test_attention_tab(visit, load):
    page = visit()
    choose(page, "reverse", "31415")
    tab(page, "Attention")
    page.keyboard.press("End")
    expect(page.locator(".thumbnail")).to_have_count(10)
    assert page.locator("#cell-summary").bounding_box()["y"] < 400
    page.locator('[data-head="cross.0.1"]').hover()
    expect(page.locator(".enlarged select").nth(1)).to_have_value("1")
    page.locator('[data-head="cross.1.-1"]').click()
    expected = load("reverse").decode("31415").attention("cross")
    np.testing.assert_allclose(drawn(page, "cross")["values"], expected[1].mean(axis=0).ravel(), atol=1e-4)
    page.locator('[data-head="cross.1.0"]').click()
    cells = page.locator(".enlarged .cells").first
    box = cells.bounding_box()
    cells.click(position={"x": box["width"] * 3.5 / 6, "y": box["height"] * 1.5 / 6})
    expect(page.locator("#cell-weight")).to_contain_text(f"= {expected[1, 0, 1, 3]:.3f}")
    expect(page.locator(".lines text.lit")).to_have_text(["5 → 1", "1"])
    page.get_by_role("button", name="Rank all heads").click()
    expect(page.locator(".ranking .case")).to_have_count(24)
    page.locator(".ranking .case").first.click()
    page.get_by_role("button", name="Switch this head off").click()
    expect(page.locator(".thumbnail.off")).to_have_count(1)
    expect(page.locator("#ablation-panel")).to_contain_text("Heads switched off: 1")


def test_inside_walks_through_every_layer_to_the_end(visit):
    page = visit()
    choose(page, "reverse")
    tab(page, "Inside")
    title, seen = page.locator(".stop-page h2").first, []
    while "Masks" not in (text := title.inner_text()):
        seen.append(text)
        page.get_by_role("button", name="Next ▶").click()
        page.wait_for_function("document.querySelector('#inside-panel').ariaBusy === 'false'")
    assert len(seen) == 2 + 2 * 6 + 1 + 3 + 2 * 9 + 3 and "Decoder, layer 2: Cross-attention" in seen
    page.get_by_role("button", name="Embedding").first.click()
    expect(page.locator(".stop-page code").first).to_contain_text("rows * self.scale")


def save(page, figure, kind):
    expect(figure.locator(".menu")).to_be_hidden()
    figure.locator(".saves summary").click()
    with page.expect_download() as download:
        figure.get_by_role("button", name=kind).click()
    return download.value.path().read_bytes()


def test_users_text_stays_text_in_the_app_the_export_and_the_saved_figures(visit, tmp_path):
    text = " ".join(HOSTILE)
    (tmp_path / "pairs.tsv").write_text("".join(f"{text} {n}\t{text}\n" for n in range(60)))
    explorer.train(
        "pairs",
        tmp_path / "pairs.tsv",
        steps=60,
        batch_size=4,
        tokenizer="sentencepiece",
        out=tmp_path / "m",
        device="cpu",
    )
    page = visit()
    tab(page, "Train")
    page.get_by_label("a model's folder").fill(str(tmp_path / "m"))
    page.keyboard.press("Enter")
    expect(page.locator("#messages")).to_contain_text("is now the current model")
    tab(page, "Decode")
    settle(page)
    page.keyboard.press("End")
    page.get_by_role("button", name="Share").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as a page").click()
    download.value.save_as(tmp_path / "page.html")
    exported = visit((tmp_path / "page.html").as_uri(), offline=True)
    assert text in exported.title()
    for each in (page, exported):
        expect(lane(each, 0).locator(".output")).to_have_text(text)
        assert each.locator(".s2s img, .s2s s, .s2s script").count() == 0
    figure = exported.locator('[data-kind="cross"]')
    rows = list(csv.reader(io.StringIO(save(exported, figure, "CSV").decode("utf-8-sig"))))
    assert sum(map(float, rows[1][1:])) == pytest.approx(1, abs=1e-3) and "'=" in rows[0]
    assert Image.open(io.BytesIO(save(exported, figure, "PNG"))).width > 600
    assert b"&lt;" in save(exported, figure, "SVG")
    tab(exported, "Attention")
    expect(exported.locator(".thumbnail")).to_have_count(10)


def test_a_large_trace_fetches_heads_on_click_and_zooms(visit):
    page = visit()
    choose(page, "reverse", "1234567890" * 12)
    tab(page, "Attention")
    page.get_by_role("button", name="Encoder self-attention", exact=True).click()
    page.locator('[data-head="encoder.0.3"]').click()
    heatmap = page.locator('[data-kind="encoder"] div.heatmap')
    expect(heatmap).to_be_visible()
    expect(page.locator('[data-head="encoder.1.0"] canvas')).not_to_have_attribute("width", "300")
    assert len(drawn(page, "encoder")["values"]) == 121 * 121 and 15 < heatmap.locator("text").count() < 90
    box = heatmap.locator(".cells").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 30, box["y"] + 30)
    page.mouse.up()
    assert heatmap.locator("text.row").all_text_contents()[1:4] in (["2", "3", "4"], ["3", "4", "5"])


def test_several_traces_draw_themselves_in_one_notebook_page(visit, load, tmp_path):
    traces = [
        load("reverse").decode("1234"),
        load("speech").decode(write_audio(tmp_path / "a.wav", spoken(), 8000), "nat-end", slots=1),
    ]
    (tmp_path / "notebook.html").write_text(
        "<meta charset=utf-8>" + "".join(trace._repr_html_() for trace in traces), "utf-8"
    )
    page = visit((tmp_path / "notebook.html").as_uri(), ready="iframe", offline=True)
    first, second = (page.frame_locator(f"iframe >> nth={index}") for index in (0, 1))
    first.get_by_role("button", name="Previous pass").click()
    expect(first.locator("#player")).to_have_attribute("data-step", "4")
    expect(second.locator("#overview .ribbon").first).to_be_attached()
    expect(second.locator(".result b")).to_have_text(traces[1].text)


def test_an_empty_output_still_draws(visit, load, tmp_path):
    trace = load("reverse").decode("1234", prefix=[2])
    trace.save_html(tmp_path / "a.html")
    page = visit((tmp_path / "a.html").as_uri())
    expect(page.locator(".output")).to_contain_text("END came first")
    assert trace.text == "" and drawn(page, "cross")["rows"] == ["BEGIN → END"]


def test_whisper_in_the_picker(visit, load):
    load("openai/whisper-tiny")
    page = visit()
    choose(page, "openai/whisper-tiny")
    expect(page.locator(".notes")).to_contain_text("both lanes are autoregressive")
    page.get_by_label("Language", exact=True).select_option("es")
    expect(lane(page, 0).locator(".written").first).to_have_text("<|es|>")
    assert drawn(page, "cross")["columns"][-1] == "padding"


def test_typing_just_after_run_is_not_replaced_by_a_late_reply(visit):
    page, held = visit(), []
    page.route(
        "**/component_server*/**",
        lambda route: held.append(route) if '"bar"' in route.request.post_data else route.continue_(),
    )
    page.fill("#source input", "Tengo dos perros.")
    page.keyboard.press("Enter")
    expect(page.locator("#bar-panel")).to_have_attribute("aria-busy", "true")
    page.fill("#source input", "Tengo tres")
    expect(page.locator(".output").first).to_contain_text("two dogs")
    held[0].continue_()
    expect(page.locator("#bar-panel")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#source input")).to_have_value("Tengo tres")


def test_labels_shrink_before_any_is_left_out(visit):
    page = visit(viewport={"width": 1050, "height": 768})
    choose(page, "dates", "3 March 2021")
    labels = page.locator('[data-kind="cross"] text[data-token^="source"]')
    expect(labels).to_have_text([*"3␣March␣2021", "END"])
