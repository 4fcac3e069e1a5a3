// One head's attention as a card with a heatmap.

import "../figures/heatmap.js";
import { h } from "../core/dom.js";
import { fill, once, range } from "../core/util.js";
import { longest } from "../figures/layout.js";
import { MEAN, nameOf, ownerOf, tableOf, weightsOf } from "./view.js";

/** @import { HeadTable, LaneView, PageNode, TraceView } from "../payloads" */
/** @import { Spec } from "../figures/layout.js" */
/** @import { Head, Kind, View } from "./view.js" */

const widestRead = once((/** @type {LaneView} */ lane) => longest(lane.slots.map((slot) => slot.read)));
const subjectOf = once((/** @type {TraceView} */ trace) =>
  JSON.stringify([trace.model, trace.source, trace.keys.labels]),
);
/** The encoder's map does not change from step to step, so it need not be drawn again. @type {WeakMap<HeadTable, Spec>} */
const encoderSpecs = new WeakMap();

/** @type {(view: View, name: string) => string} */
export const describe = (view, name) => ownerOf(view, name).descriptions[name];

/** @type {(view: View, kind: Kind) => string} */
export const titleOf = ({ trace, frame }, kind) =>
  trace.text[kind === "decoder" && !frame.causal ? "decoder_open" : kind];

/** @type {(trace: TraceView, head: number) => string} */
export const headText = ({ text }, head) => (head === MEAN ? text.mean : fill(text.head, { number: head + 1 }));

/** @type {(trace: TraceView, layer: number) => string} */
export const layerText = ({ text }, layer) => fill(text.layer, { number: layer + 1 });

/** @type {(view: View, kind: Kind, head: Head) => Spec | undefined} */
export function specOf(view, kind, head) {
  const [{ trace, lane, slots }, table] = [view, tableOf(view, nameOf(kind, head))];
  if (!table) return undefined;
  const common = {
    top: table.top,
    masked_text: trace.text.masked,
    axes: /** @type {[string, string]} */ ([trace.text[`${kind}_rows`], trace.text[`${kind}_columns`]]),
    subject: kind + subjectOf(trace),
    values: weightsOf(view, kind, table),
  };
  if (kind === "encoder") {
    if (!encoderSpecs.has(table)) encoderSpecs.set(table, { ...common, rows: trace.queries, columns: trace.keys });
    return encoderSpecs.get(table);
  }
  /** @type {(part: "label" | "read", widest: string) => Spec["rows"]} */
  const axis = (part, widest) => ({
    labels: range(view.room).map((at) => slots[at]?.[part] ?? ""),
    tokens: `lane${view.index}`,
    widest,
  });
  return {
    ...common,
    rows: axis("label", lane.widest),
    columns: kind === "decoder" ? axis("read", widestRead(lane)) : trace.keys,
    focus: view.slot,
    cited: table.peaks?.[slots[view.slot].row], // the caption names this column
    spectrogram: kind === "cross" ? trace.sound?.spectrogram : null,
  };
}

/** @type {(kind: Kind, chosen: Head, part: number, options: Map<number, string>, label: string) => PageNode} */
function picker(kind, chosen, part, options, label) {
  const binding = { bind: `heads.${kind}.${part}`, kind: "number", also: { [`heads.${kind}`]: chosen } };
  const items = [...options].map(([value, words]) => h("option", { value: String(value) }, words));
  return h("select.quiet", { ...binding, value: String(chosen[part]), "aria-label": label }, ...items);
}

/** @type {(view: View, kind: Kind, chosen: Head, counted?: boolean) => PageNode} */
export function layerPicker(view, kind, chosen, counted) {
  const [{ trace }, count] = [view, view.trace.layers[kind]];
  /** @param {number} layer */
  const words = (layer) =>
    counted ? fill(trace.text.layer_of, { number: layer + 1, count }) : layerText(trace, layer);
  const options = new Map(range(count).map((layer) => [layer, words(layer)]));
  return picker(kind, chosen, 0, options, `${titleOf(view, kind)}: ${trace.text.layers}`);
}

/** @type {(view: View, kind: Kind, chosen: Head) => PageNode} */
export function headPicker(view, kind, chosen) {
  const { trace } = view;
  const options = new Map(range(trace.heads).map((head) => [head, headText(trace, head)])).set(
    MEAN,
    trace.text.mean_short,
  );
  return picker(kind, chosen, 1, options, `${titleOf(view, kind)}: ${trace.text.heads}`);
}

/** What a saved figure says of one head. @type {(view: View, kind: Kind, head: Head) => string} */
export function aboutHead({ trace, lane }, kind, [layer, head]) {
  return [`${layerText(trace, layer)}, ${headText(trace, head)}`, kind !== "encoder" && lane.name]
    .filter(Boolean)
    .join(" · ");
}

/** @type {(view: View, kind: Kind, chosen: Head, live: boolean, more?: Partial<Spec>) => PageNode} */
export function heatmapCard(view, kind, chosen, live, more) {
  const [{ trace }, name, title, spec] = [view, nameOf(kind, chosen), titleOf(view, kind), specOf(view, kind, chosen)];
  const { text } = trace;
  const pickers = h(
    "span.pickers",
    {},
    layerPicker(view, kind, chosen),
    headPicker(view, kind, chosen),
    h("span.saves", { saves: "cells" }),
  );
  const remarks = [
    spec && spec.top !== 1 && fill(text.stretched, { top: spec.top }),
    trace.off.includes(name) && text.is_off,
  ];
  const described = {
    role: "img",
    "aria-label": `${title}: ${describe(view, name)}`,
    "aria-description": text.cell_hint,
  };
  return h(
    "figure.card",
    { "data-kind": kind, "data-about": aboutHead(view, kind, chosen) },
    h("figcaption", {}, h("h3", {}, title), pickers),
    spec
      ? h("div.heatmap", { ...described, heatmap: more ? { ...spec, ...more } : spec })
      : h("p.heatmap.absent", {}, live ? text.loading : text.left_out),
    h("small.remark", {}, remarks.filter(Boolean).join(" · ")),
  );
}
