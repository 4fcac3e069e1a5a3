// The bars above the lanes and above the maps.

import { h } from "../core/dom.js";
import { fill } from "../core/util.js";
import { headOf, nameOf, tableOf } from "./view.js";

/** @import { PageNode, Scene, TraceView } from "../payloads" */
/** @import { View } from "./view.js" */

/** @type {(scene: Scene, view: View) => string} */
export function caption(scene, view) {
  const [{ text, keys }, slot] = [view.trace, view.slots[view.slot]];
  const table = tableOf(view, nameOf("cross", headOf(scene, view, "cross")));
  const values = table?.peaks && { key: keys.labels[table.peaks[slot.row]], share: table.padding?.[slot.row] };
  const looks = values && fill(values.share ? text.looks_padded : text.looks, values);
  return [view.hypothesis.caption, slot.caption, looks].filter(Boolean).join(" ");
}

/** @type {(symbol: string, label: string, to: number) => PageNode} */
const button = (symbol, label, to) => h("button", { act: "go", args: to, "aria-label": label, title: label }, symbol);

/** @type {(trace: TraceView, step: number, playing: boolean) => PageNode[]} */
export const stepButtons = ({ text }, step, playing) => [
  button("◀", text.back, step - 1),
  h("button.primary.play", { act: "play" }, playing ? text.pause : text.play),
  button("▶", text.forward, step + 1),
];

/** @type {(scene: Scene, view: View, playing: boolean) => PageNode} */
export function transport(scene, view, playing) {
  const [{ text, steps }, step] = [view.trace, scene.step ?? 1];
  const slider = {
    type: "range",
    min: 1,
    max: steps,
    value: String(step),
    bind: "step",
    kind: "number",
    also: { picks: [null, null] },
  };
  return h(
    "div.card.transport",
    {},
    h(
      "div.buttons",
      {},
      button("|◀", text.first, 1),
      ...stepButtons(view.trace, step, playing),
      button("▶|", text.last, steps),
      h("input", { ...slider, "aria-label": text.passes }),
      h("b.count", {}, fill(text.pass, { number: step, steps })),
    ),
    h(`p.caption.lane${view.index}`, { "aria-live": playing ? "off" : "polite" }, caption(scene, view)),
  );
}

/** @type {(scene: Scene, trace: TraceView) => PageNode} */
export function attentionBar(scene, { text, lanes, sound }) {
  const options = lanes.map((lane, index) => h("option", { value: String(index) }, lane.name));
  const maps = scene.tab !== "inside";
  return h(
    "div.attention-bar",
    {},
    h("h2", {}, maps ? text.attention : text.lane),
    h(
      `select.lane${scene.lane}`,
      { bind: "lane", kind: "number", value: String(scene.lane), "aria-label": text.lane },
      ...options,
    ),
    sound && h("button.small", { act: "listen" }, text.listen),
    h("span.hint", {}, maps && (sound ? text.sound_hint : text.reading_hint)),
    maps &&
      h(
        "span.legend",
        {},
        "0",
        h("span.ramp"),
        sound ? text.scale_top : "1",
        h("span.swatch"),
        sound?.legend ?? text.masked,
      ),
  );
}
