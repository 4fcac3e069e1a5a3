"""A seeded random walk over a bad network. After each action, the page must show what a fresh load of its scene shows.

SEQ2SEQ_EXPLORER_WALKS=20 takes more walks.
"""

import json
import os
from random import Random

import pytest

from tests.browser.conftest import idle
from tests.browser.network import set_network

ACTIONS = 24
CONTROLS = [  # each is as likely as the others, however many elements it has
    *("[role=tab]", "[role=tab]", "#model", ".example", "#source input", "#language", "[aria-expanded]"),
    *(".switch button", ".over select", ".result input", ".kinds > button", ".alone"),
    *(".transport button:not(.play)", ".slot", ".alternatives button", ".alternatives button", ".typed"),
    *(".lane header select", ".lane header input", ".lengths button", ".output button", "[data-pick]"),
    *(".attention-bar select", ".pickers select", ".thumbnail", ".enlarged .cells", "#ablation-panel button"),
    *(
        "#cell-panel select",
        "#why-panel button",
        "#inside-panel button",
        ".notes button",
        "#snapshot-slider",
        "#snapshots-panel .wraps button",
    ),
    *("#train-panel select", "aside li button", "aside [data-in-turn]", "aside .option"),
]
TEXTS = ["3141592", "90210", "12x", "", "Hola.", "7", "END"]
# Does to the control what a user would. It runs in the page, since Playwright would wait for things to calm down.
ACT = """([selector, first, second, texts]) => {
  const found = [...document.querySelectorAll(`.s2s ${selector}`)].filter((e) => e.checkVisibility() && !e.disabled);
  const control = found[first % found.length];
  if (!control) return null;
  const fire = (name) => control.dispatchEvent(new Event(name, { bubbles: true }));
  if (control.localName === "select") {
    const options = [...control.options].filter((option) => !option.value.includes("/"));  // nothing is downloaded
    control.value = options[second % options.length].value;
  } else if (control.localName === "input") {
    control.value = control.type === "text" ? texts[second % texts.length] : [1, 2, 3, 5, 9, 999][second % 6];
    fire("input");
  } else if (control.localName === "canvas") {
    const { left, top, width, height } = control.getBoundingClientRect();
    const [clientX, clientY] = [left + (width * (first % 97)) / 97, top + (height * (second % 97)) / 97];
    const place = { bubbles: true, clientX, clientY };
    for (const name of ["pointerdown", "pointerup"]) control.dispatchEvent(new PointerEvent(name, place));
  } else control.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  if (control.matches("select, input")) fire("change");
  if (control.matches("form input")) control.form.requestSubmit();
  return `${selector} ${control.value || control.textContent}`;
}"""
# All that is seen, less what is only about the moment: a passing message, a tooltip, and half-typed text.
SHOWN = """() => {
  const seen = (element) => {
    const fleeting = ".tip, #term-tip, .typed, .plot, .note:has([aria-label]), style";
    if (!element.checkVisibility() || element.matches(fleeting)) return [];
    const own = [...element.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data);
    const state = ["aria-pressed", "aria-selected", "disabled"].map((name) => element.getAttribute(name));
    const { values, cell, focus } = element.spec ?? {};
    const typed = element.matches("input, select, textarea") && element.value;
    const line = [...own, typed, ...state, values?.join(), cell, focus];
    return [line.filter(Boolean).join(" | "), ...[...element.children].flatMap(seen)].filter(Boolean);
  };
  return seen(document.querySelector(".s2s"));
}"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQ2SEQ_EXPLORER_WALKS", 1))))
def test_the_page_shows_what_a_fresh_load_of_its_scene_shows(visit, seed):
    rng, page, done = Random(seed), visit(), []
    fresh = page.context.new_page()
    fresh.goto(page.url)
    for _ in range(ACTIONS):
        set_network(
            page, delay=rng.choice([0, 300]), drop=rng.choice([0, 0, 0.4]), jitter=True, seed=rng.randrange(1, 999)
        )
        for _ in range(rng.choice([1, 1, 2, 4])):  # a quick user does not wait for the answers
            acts = (page.evaluate(ACT, [rng.choice(CONTROLS), *rng.sample(range(9999), 2), TEXTS]) for _ in range(99))
            done.append(next(filter(None, acts)))
            page.wait_for_timeout(rng.choice([0, 30, 200]))
        set_network(page, drop=0)
        page.wait_for_function("!document.querySelector('#messages').textContent.match(/does not answer|没有响应/)")
        idle(page)
        scene = page.evaluate("sessionStorage['seq2seq-explorer.scene']")
        fresh.add_init_script(f"sessionStorage['seq2seq-explorer.scene'] = {json.dumps(scene)}")
        fresh.reload()
        fresh.wait_for_selector("#model", state="attached")
        idle(fresh)
        wait_for_work(page, fresh)
        assert page.evaluate(SHOWN) == fresh.evaluate(SHOWN), done


def wait_for_work(*pages):
    """Such as a ranking of the heads, which the panel asks about until it is done."""
    for page in pages:
        page.wait_for_function("![...document.querySelectorAll('.s2s p')].some((p) => /… ?\\d+%$/.test(p.textContent))")
