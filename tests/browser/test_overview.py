"""The first screen: what it draws is the trace's, and its controls work as a newcomer would use them."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from explorer.views.nodes import percent
from tests.browser.conftest import choose, idle, tab

FLOWS = "paths => paths.map(p => [+p.dataset.query, +p.dataset.key, +p.getAttribute('stroke-width')])"
SOURCE = "Mi hermana perdió su libro."


def widths(page, selector, shape):
    drawn = np.zeros(shape)
    for query, key, width in page.locator(f"#overview {selector}").evaluate_all(FLOWS):
        drawn[query, key] = width
    return drawn


def pick(page, label, value):
    page.get_by_label(label, exact=True).select_option(str(value))


def test_every_ribbon_and_number_is_the_traces_and_stepping_asks_nothing(visit, load):
    page, model = visit(opens="overview"), load("translate")
    choose(page, "translate", SOURCE)
    for label, value in {
        "Cross-attention: layer": 1,
        "Cross-attention: head": 3,
        "Masked self-attention: head": 0,
    }.items():
        pick(page, label, value)
    for label, value in {"Encoder self-attention: layer": 2, "Encoder self-attention: head": 1}.items():
        pick(page, label, value)
    idle(page)
    trace, asked = model.decode(SOURCE), len(page.requests)
    cross, masked, encoder = (
        trace.attention(*it)[at] for *it, at in [("cross", (1, 3)), ("decoder", (1, 0)), ("encoder", (2, 1))]
    )
    for step, slot in enumerate(trace.pick()[1]):
        page.keyboard.press("ArrowRight" if step else "Home")
        key = cross[step].argmax()
        assert widths(page, ".ribbon", cross.shape)[step] / 20 == pytest.approx(cross[step], abs=0.0041)
        assert widths(page, ".decoder .arc", masked.shape)[step] / 9 == pytest.approx(masked[step], abs=0.0041)
        assert widths(page, ".encoder .arc", encoder.shape)[key] / 9 == pytest.approx(encoder[key], abs=0.0041)
        looks = f"the decoder looks at “{trace.source.tokens.labels[key]}” {percent(float(cross[step, key]))}"
        assert page.locator(".looks").text_content() == looks
        chances = [
            text for it in slot.alternatives[:3] for text in (trace.tokenizer.label(it.token), percent(it.probability))
        ]
        assert page.locator(".chances text").all_text_contents() == chances
    page.hover('[data-follow="source:0"]')
    assert widths(page, ".encoder .arc", encoder.shape)[0] / 9 == pytest.approx(encoder[0], abs=0.0041)

    page.get_by_role("button", name="All at once").click()
    nat = model.decode(SOURCE, "nat-length")
    assert widths(page, ".ribbon", (len(nat.tokens), len(nat.source))) / 20 == pytest.approx(
        nat.attention("cross")[1, 3], abs=0.0041
    )
    assert page.locator(".token.written").all_text_contents() == nat.tokens
    assert page.locator(".outputs .share").all_text_contents() == [percent(it.probability) for it in nat.pick()[1]]
    expect(page.locator("#overview")).to_contain_text(f"predicted first ({percent(max(nat.lengths))})")
    assert not page.locator("#overview :is(.mask, .loop)").count() and len(page.requests) == asked

    page.get_by_role("button", name="In training").click()
    page.get_by_label("Right answer").fill("My dog lost a book.")
    page.keyboard.press("Enter")
    taught = model.decode(SOURCE, "teacher-forced", reference="My dog lost a book.")
    expect(page.locator(".outputs .share")).to_have_text([f"{it.loss:.2f}" for it in taught.pick()[1]])
    assert page.locator(".decoder:not(.outputs) .token").all_text_contents()[:3] == ["BEGIN", "My", "dog"]


def test_a_block_opens_inside_where_pointing_lights_a_row_and_a_column(visit):
    page = visit(opens="overview")
    choose(page, "blackboard")
    pick(page, "Cross-attention: head", 1)
    page.locator('[data-block="cross"]').click(position={"x": 250, "y": 8})
    expect(page.locator(".stop-page h2").first).to_have_text("Decoder, layer 1: Cross-attention")
    expect(page.locator(".stop-page select").first).to_have_value("1")
    first = page.locator(".equation").first
    first.locator('[data-cell="0 2"]').hover()
    row, column, *_ = first.locator(".outline").evaluate_all(
        "all => all.map(it => [it.getAttribute('width') / 38, it.getAttribute('height') / 22])"
    )
    assert (row, column) == ([8, 1], [1, 8])
    *terms, bias, total = map(
        float, re.findall(r"-?\d+\.\d+", first.locator(".workings").inner_text().replace("−", "-"))
    )
    assert np.dot(terms[::2], terms[1::2]) + bias == pytest.approx(total, abs=0.01) and len(terms) == 16
    page.get_by_role("button", name="One training step").click()
    before, after = (float(page.locator(f"#loss-{when}").inner_text().split()[-1]) for when in ("before", "after"))
    assert after < before


def test_the_tour_terms_progress_play_and_the_other_translator(visit):
    page = visit(opens="overview", reduced_motion="reduce")
    page.locator(".caption .term").first.focus()
    page.locator(".count .term").hover()
    expect(page.locator("#term-tip")).to_contain_text("one run of the decoder")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#player")).to_have_attribute("data-step", "1")
    assert page.evaluate("document.getAnimations().length") == 0
    page.click("#tour")
    expect(page.locator(".lesson")).to_contain_text("the encoder reads the whole input")
    page.get_by_role("button", name="All lessons").click()
    page.locator("aside").get_by_role("button", name="Cross-attention", exact=True).click()
    page.click("#lesson-next")
    expect(page.locator(".lesson .kind")).to_contain_text("2 of")
    later = page.context.new_page()
    later.goto(page.url)
    later.get_by_role("button", name="Lessons").click()
    expect(later.locator(".reached")).to_contain_text("2 of")
    choose(later, "translate", "Where is my book?")
    later.locator("#offer button").click()
    expect(later.locator(".result b")).to_have_text("¿Dónde está mi libro?")
    later.get_by_label("Language").select_option("zh")
    expect(later.locator(".result b")).to_contain_text("书")
    expect(later.locator('[data-follow="source:0"]')).to_have_text("<|zh|>")


def test_panels_save_as_labelled_vector_figures_and_can_be_presented(visit):
    page = visit(opens="overview")
    choose(page, "speech")

    def saved(selector, numbers=False):
        panel = page.locator(selector).first
        panel.locator(".saves summary").first.click()
        if numbers:
            panel.get_by_label("with numbers").check()
        with page.expect_download() as download:
            panel.get_by_role("button", name="SVG").first.click()
        root = ElementTree.parse(download.value.path()).getroot()
        assert not [part for part in root.iter() if part.tag.endswith(("image", "foreignObject"))]
        return download.value.suggested_filename, " ".join(root.itertext())

    name, text = saved(".whole")
    assert name.startswith("overview-autoregressive") and "Cross-attention: layer" in text and "English digits" in text
    tab(page, "Decode")
    page.keyboard.press("End")
    name, text = saved('[data-kind="decoder"]', numbers=True)
    assert re.match(r"masked-self-attention-layer-\d-head-\d", name) and all(
        it in text for it in ("Rows:", "1.00", "masked")
    )
    page.locator(".lane0.lane .alone").click()
    expect(page.locator(".lane1.lane")).to_be_hidden()
    assert "three one four" in saved(".lane0.lane")[1]
    page.locator('[data-kind="cross"] .present').click()
    assert page.locator('[data-kind="cross"]').bounding_box()["width"] == pytest.approx(1366, abs=2)
    page.keyboard.press("Escape")
    assert page.locator('[data-kind="cross"]').bounding_box()["width"] < 700
