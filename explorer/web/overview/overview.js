// The Overview tab: the switch between AR, NAT and training, the picture, and the sentence under it.

import { h } from "../core/dom.js";
import { fill } from "../core/util.js";
import { headText, layerText, titleOf } from "../player/maps.js";
import { caption as generalCaption, stepButtons } from "../player/transport.js";
import { KINDS, nameOf, tableOf } from "../player/view.js";
import { drawPicture } from "./picture.js";
import { percent } from "./shapes.js";

/** @import { LaneView, PageNode, Scene, TraceView } from "../payloads" */
/** @import { Changes } from "../core/store.js" */
/** @import { View } from "../player/view.js" */
/** @import { State } from "./picture.js" */
/** @typedef {LaneView["family"]} Family */

/** @type {Family[]} */
const FAMILIES = ["ar", "nat", "training"];
const QUOTED = 6; // tokens of the output so far

/** A lane of one pass is walked through slot by slot. @param {View} view */
export const bySlots = ({ lane }) => lane.frames.length === 1;

/** @type {(view: View) => [place: number, count: number]} */
export const placeIn = (view) =>
  bySlots(view) ? [view.slot + 1, view.slots.length] : [view.current + 1, view.lane.frames.length];

/** @type {(lane: number, decoder: string | null) => Changes} */
const choosing = (lane, decoder) => ({
  [`lanes.${lane}`]: { decoder, options: {}, per_input: {} },
  [`undo.${lane}`]: [],
  [`picks.${lane}`]: null,
});

/**
 * Turns to a lane of this family. Without one, the lane that usually holds it gets its decoder.
 * Training only borrows the second lane, unless the user has typed an answer there.
 * @type {(scene: Scene, view: View, family: Family) => Changes}
 */
function showing(scene, { trace, lane, index }, family) {
  const found = trace.lanes.findIndex((other) => other.family === family);
  const usual = family === "ar" ? 0 : 1;
  if (found < 0) return { lane: usual, ...choosing(usual, trace.families[family]) };
  const borrowed = lane.family === "training" && index === 1 && family in trace.families;
  return { lane: found, ...(borrowed && !Object.keys(scene.lanes[1].per_input).length && choosing(1, null)) };
}

/** @type {(scene: Scene, view: View) => PageNode} */
function familySwitch(scene, view) {
  const { trace, lane } = view;
  const families = FAMILIES.filter(
    (family) => family in trace.families || trace.lanes.some((other) => other.family === family),
  );
  const buttons = families.map((family) =>
    h(
      `button.lane-${family}`,
      {
        set: family === lane.family ? {} : showing(scene, view, family),
        "aria-pressed": String(family === lane.family),
        "data-term": family,
      },
      trace.text[`picture_${family}`],
    ),
  );
  return h("div.switch", { role: "group", "aria-label": trace.text.picture_switch }, ...buttons);
}

/** @type {(view: View, live: boolean) => PageNode} */
function result({ trace: { text, sound }, lane, index }, live) {
  const listen = sound && h("button.small", { act: "listen" }, text.listen);
  if (lane.family !== "training") {
    const decoder = !lane.usual && h("small", {}, lane.name);
    return h("p.result", {}, listen, h("span.side", {}, text.picture_output), h("b", {}, lane.output || "∅"), decoder);
  }
  const typed = {
    value: lane.reference,
    bind: `lanes.${index}.per_input.reference`,
    also: { [`picks.${index}`]: null },
  };
  return h(
    "label.result",
    {},
    h("span.side", {}, text.picture_answer),
    live ? h("input", typed) : h("b", {}, lane.reference),
    live && h("small", {}, text.picture_answer_hint),
  );
}

/** In plain words for the three usual decoders, and as in Decode for all else. @type {(scene: Scene, view: View) => string} */
function caption(scene, view) {
  const [{ trace, lane, slots }, slot] = [view, view.slots[view.slot]];
  const peak = tableOf(view, nameOf("cross", scene.at.heads.cross))?.peaks?.[slot.row];
  if (!lane.usual || slot.mark || peak === undefined) return generalCaption(scene, view);
  const read = slots.slice(1, view.slot + 1).map((each) => each.read);
  const shown = slot.bars.find((bar) => bar.label === (slot.expected ?? slot.written));
  const name = lane.family === "ar" && !read.length ? "start" : lane.family;
  return fill(trace.text[`picture_says_${name}`], {
    read: [...(read.length > QUOTED ? ["…"] : []), ...read.slice(-QUOTED)].join(" "),
    key: trace.keys.labels[peak],
    token: slot.expected ?? slot.written,
    chance: percent(shown?.share ?? slot.shade),
    loss: slot.loss,
    number: view.slot + 1,
    count: slots.length,
  });
}

/** @type {(scene: Scene, view: View, state: State) => PageNode[]} */
export function overview(scene, view, state) {
  const [{ trace }, [place, count]] = [view, placeIn(view)];
  const { text } = trace;
  const heads = KINDS.map((kind) => {
    const [layer, head] = scene.at.heads[kind];
    return `${titleOf(view, kind)}: ${layerText(trace, layer)}, ${headText(trace, head)}`;
  });
  const where = fill(bySlots(view) ? text.picture_slot : text.pass, { number: place, steps: count });
  return [
    h("div.notes", {}, ...trace.notes),
    h(
      "figure.card.whole",
      {
        key: "whole",
        "data-title": `${text.tab_overview} · ${view.lane.name} · ${where}`,
        "data-about": heads.join(" · "),
      },
      h("figcaption", {}, result(view, state.live), familySwitch(scene, view), h("span.saves", { saves: "drawing" })),
      h("div.picture", { id: "overview" }, ...(state.size.width ? drawPicture(scene, view, state) : [])),
    ),
    h(
      `div.card.transport.lane-${view.lane.family}`,
      {},
      h("div.buttons", {}, ...stepButtons(trace, place, state.playing), h("b.count", {}, where)),
      h("p.caption", { "aria-live": state.playing ? "off" : "polite" }, caption(scene, view)),
      state.live && h("small.hint", {}, text.picture_hint),
    ),
  ];
}
