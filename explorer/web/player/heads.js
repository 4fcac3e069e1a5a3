// The Attention tab: every head as a thumbnail, and one enlarged as a heatmap and as lines.

import "../figures/lines.js";
import { h } from "../core/dom.js";
import { fill, once, range, unpack } from "../core/util.js";
import { aboutHead, describe, headText, heatmapCard, layerText, specOf, titleOf } from "./maps.js";
import { hasCell, headOf, KINDS, MEAN, nameOf, tableOf, weightsOf } from "./view.js";

/** @import { PageNode, Thumbnail } from "../payloads" */
/** @import { Store } from "../core/store.js" */
/** @import { Head, Kind, View } from "./view.js" */
/** @typedef {{ live: boolean, hovered?: string, thumbnails?: Record<string, Thumbnail> }} Extras */

const MOST_DESCRIBED = 6; // heads; with more, there is no room for words under the thumbnails

const valuesOf = once((/** @type {Thumbnail} */ small) => new Float32Array(unpack(small.data)));

/** @type {(view: View, kind: Kind, head: Head, chosen: string, extras: Extras) => PageNode} */
function thumbnail(view, kind, head, chosen, { thumbnails }) {
  const [{ trace }, name] = [view, nameOf(kind, head)];
  const [small, table] = [thumbnails?.[name], tableOf(view, name)];
  const pixels = small
    ? { values: valuesOf(small), width: small.keys, top: small.top }
    : table && {
        values: weightsOf(view, kind, table),
        width: kind === "decoder" ? view.room : table.keys,
        top: table.top,
      };
  const label = `${titleOf(view, kind)}, ${layerText(trace, head[0])}, ${headText(trace, head[1])}: ${describe(view, name)}`;
  const attributes = {
    set: { kind, [`heads.${kind}`]: head, cell: null },
    "data-head": name,
    "aria-label": label,
    title: label,
  };
  return h(
    `button.thumbnail.${trace.off.includes(name) ? "off" : ""}`,
    { ...attributes, "aria-pressed": String(name === chosen) },
    h(`canvas.${pixels && pixels.width > 40 ? "smooth" : ""}`, pixels ? { pixels } : {}),
    trace.heads <= MOST_DESCRIBED && h("small", {}, describe(view, name).split(/ ?[(（]/)[0]),
  );
}

/** @type {(view: View, kind: Kind, chosen: string, extras: Extras) => PageNode} */
function grid(view, kind, chosen, extras) {
  const [{ trace }, heads] = [view, [...range(view.trace.heads), MEAN]];
  const layers = range(trace.layers[kind]).flatMap((layer) => [
    h("span.side", { title: layerText(trace, layer) }, fill(trace.text.layer_short, { number: layer + 1 })),
    ...heads.map((head) => thumbnail(view, kind, [layer, head], chosen, extras)),
  ]);
  const numbers = range(trace.heads).map((head) => (trace.heads > 4 ? String(head + 1) : headText(trace, head)));
  const titles = [...numbers, trace.text.mean_short].map((title) => h("span.side", {}, title));
  return h("div.thumbnails", { style: `--heads:${heads.length}` }, h("span"), ...titles, ...layers);
}

/** @type {(store: Store, view: View, extras: Extras) => PageNode} */
export function allHeads(store, view, extras) {
  const [{ scene }, { trace }] = [store, view];
  const chosen = nameOf(scene.kind, headOf(scene, view, scene.kind));
  const shown = extras.hovered && tableOf(view, extras.hovered) ? extras.hovered : chosen;
  const [kind, head] = /** @type {[Kind, Head]} */ ([shown.split(".")[0], shown.split(".").slice(1).map(Number)]);
  /** @param {[number, number]} cell */
  const onCell = (cell) => hasCell(view, kind, cell) && store.set({ cell });
  const cell = extras.live && shown === chosen ? scene.at.cell : null;
  const spec = specOf(view, kind, head);
  const kinds = KINDS.map((each) =>
    h(
      "button.small",
      { set: { kind: each, cell: null }, "aria-pressed": String(each === scene.kind) },
      titleOf(view, each),
    ),
  );
  return h(
    "div.heads-tab",
    { key: "heads" },
    h(
      "div.card.all-heads",
      { "data-title": titleOf(view, scene.kind) },
      h("div.wraps.kinds", {}, ...kinds, h("span.saves", { saves: "drawing" })),
      grid(view, scene.kind, chosen, extras),
      !view.done && h("button.small.control", { act: "go", args: trace.steps }, trace.text.see_all),
      h("small.control", {}, trace.text.thumbnails_hint),
    ),
    h(
      "div.enlarged",
      {},
      heatmapCard(view, kind, head, extras.live, { onCell, cell }),
      ...trace.below,
      h(
        "figure.card",
        { "data-about": `${titleOf(view, kind)}, ${aboutHead(view, kind, head)}` },
        h("figcaption", {}, h("h3", {}, trace.text.lines), h("span.saves", { saves: "curves" })),
        spec && h("div.lines", { lines: spec }),
        h("small.remark", {}, describe(view, shown)),
      ),
    ),
    ...trace.beside,
  );
}
