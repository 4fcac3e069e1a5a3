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

/** @type {(view: View, kind: Kind, chosen: Head, live: boolean, more?: Partial<Spec>) => PageNode} */
export function heatmapCard(view, kind, chosen, live, more) {
  const [{ trace }, name, title, spec] = [view, nameOf(kind, chosen), titleOf(view, kind), specOf(view, kind, chosen)];
  const { text } = trace;
  /** @type {(part: number, values: number[], words: (value: number) => string, label: string) => PageNode} */
  const picker = (part, values, words, label) => {
    const binding = { bind: `heads.${kind}.${part}`, kind: "number", also: { [`heads.${kind}`]: chosen } };
    const options = values.map((value) => h("option", { value: String(value) }, words(value)));
    return h(
      "select.quiet",
      { ...binding, value: String(chosen[part]), "aria-label": `${title}: ${label}` },
      ...options,
    );
  };
  const pickers = h(
    "span.pickers",
    {},
    picker(0, range(trace.layers[kind]), (layer) => layerText(trace, layer), text.layers),
    picker(
      1,
      [...range(trace.heads), MEAN],
      (head) => (head === MEAN ? text.mean_short : headText(trace, head)),
      text.heads,
    ),
    h("details.saves", { saves: text.save }),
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
    { "data-kind": kind },
    h("figcaption", {}, h("h3", { title: text[`${kind}_hint`] }, title), pickers),
    spec
      ? h("div.heatmap", { ...described, heatmap: more ? { ...spec, ...more } : spec })
      : h("p.heatmap.absent", {}, live ? text.loading : text.left_out),
    h("small.remark", {}, remarks.filter(Boolean).join(" · ")),
  );
}
