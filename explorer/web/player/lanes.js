// A lane: what the decoder reads and writes in this pass, and the alternatives for the selected slot.

import { findAll, h } from "../core/dom.js";
import { clamp, fill, range } from "../core/util.js";

/** @import { PageNode, Scene } from "../payloads" */
/** @import { View } from "./view.js" */

/** @type {(view: View, at: number, rows: { expected: boolean, loss: boolean }) => PageNode} */
function slotColumn(view, at, rows) {
  const slot = view.slots[at];
  if (!slot) return h("div.slot.empty", {}, h("span.chip"), h("span.chip"));
  const { index, frameIndex: frame, hypothesisIndex: hypothesis } = view;
  const attributes = {
    set: { lane: index, [`picks.${index}`]: { frame, hypothesis, slot: at } },
    act: "hear",
    "aria-pressed": String(at === view.slot),
    "data-token": `lane${index}:${at}`,
    title: slot.caption,
  };
  return h(
    `button.slot.${slot.mark}`,
    attributes,
    h(`span.chip.read.${slot.blank ? "blank" : ""}`, {}, slot.read),
    h(`span.chip.written.${slot.repeat ? "repeat" : ""}`, { style: `--share:${slot.shade}` }, slot.written),
    rows.expected && h("span.chip.expected", {}, slot.expected ?? ""),
    rows.loss && h("span.chip.loss", {}, slot.loss),
  );
}

/** @type {(share: number | null, selector: string) => PageNode | false} */
const bar = (share, selector) => share !== null && h(selector, { style: `--share:${share}` });

/** @type {(view: View, live: boolean) => PageNode} */
function alternatives({ trace: { text }, index, frame, slots, slot }, live) {
  const editable = live && frame.edit && slots[slot].mark !== "discarded";
  const hint = frame.edit === "pin" ? text.pin_hint : text.force_hint;
  const choices = slots[slot].bars.map((choice) =>
    h(
      "button.choice",
      editable ? { act: "edit", args: [index, choice.token], title: hint } : { disabled: true },
      h("b", {}, choice.label),
      h("span.bars", {}, bar(choice.share, "span.bar"), bar(choice.second, "span.bar.second")),
      choice.text,
    ),
  );
  const typed = h("input.typed", { placeholder: text.type, "aria-label": hint, title: hint });
  return h(
    "div.wraps.alternatives",
    {},
    h("span.wraps", {}, ...choices),
    editable && h("form", { act: "typed", args: index }, typed),
    editable && frame.edit === "pin" && h("button.small", { act: "edit", args: [index, null] }, text.blank),
  );
}

/** @type {(scene: Scene, view: View, live: boolean) => PageNode} */
export function laneCard(scene, view, live) {
  const {
    trace: { text },
    lane,
    frame,
    slots,
    done,
  } = view;
  const rows = { expected: slots.some((slot) => slot.expected), loss: slots.some((slot) => slot.loss) };
  const sides = [text.reads, text.writes, rows.expected && frame.expected, rows.loss && text.loss];
  const branches = lane.frames.slice(0, view.current + 1).flatMap((earlier) => earlier.branches);
  const depth = Math.max(...lane.frames.map((each) => each.hypotheses.length));
  const tree = [
    h("span.side", {}, text.tree),
    h("div.tree", { style: `--depth:${depth}`, "data-last": done }, ...branches),
  ];
  return h(
    `section.card.lane.lane${view.index}`,
    {
      "aria-label": lane.name,
      "data-title": lane.name,
      "data-active": view.index === scene.lane,
      "data-done": done,
      hidden: scene.alone && view.index !== scene.lane,
    },
    h(
      "header",
      {},
      ...lane.header,
      h("span.status", {}, lane.frames[view.current].status),
      view.trace.lanes.length > 1 &&
        h(
          "button.small.alone",
          { set: { alone: !scene.alone, lane: view.index } },
          scene.alone ? text.both : text.alone,
        ),
      h("span.saves", { saves: "drawing" }),
    ),
    h(
      "div.rows",
      {},
      h("div.sides", {}, ...sides.map((side) => side && h("span.side", {}, side))),
      h(
        `div.slots.${view.room <= 20 ? "wrapped" : ""}`,
        {},
        ...range(view.room).map((at) => slotColumn(view, at, rows)),
      ),
      h("span.side", {}, frame.together ? fill(text.slot, { number: view.slot + 1 }) : text.top),
      alternatives(view, live),
      ...(branches.length ? tree : []),
      ...frame.candidates,
      ...lane.footer,
    ),
  );
}

/**
 * What cannot be said in nodes: which hypothesis is pressed, and keeping it and the selected slot in sight.
 * @type {(element: HTMLElement, view: View) => void}
 */
export function settleLane(element, view) {
  const chosen = `${view.frameIndex}.${view.hypothesisIndex}`;
  for (const button of findAll(element, "[data-pick]"))
    button.setAttribute("aria-pressed", String(button.dataset.pick === chosen));
  for (const part of findAll(element, '.slots:not(.wrapped) > [aria-pressed="true"], .branch[aria-pressed="true"]')) {
    const strip = part.parentElement ?? part;
    strip.scrollLeft = clamp(
      strip.scrollLeft,
      part.offsetLeft + part.offsetWidth + 24 - strip.clientWidth,
      part.offsetLeft - 24,
    );
  }
}
