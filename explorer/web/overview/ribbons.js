// Cross-attention: a ribbon from each of the encoder's outputs to the decoder's slot, as wide as its weight.

import { h } from "../core/dom.js";
import { clamp, fill } from "../core/util.js";
import { widthOf } from "../figures/layout.js";
import { FAINTEST, flow, label, percent, RIBBON } from "./shapes.js";

/** @import { PageNode } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Picture } from "./picture.js" */

const [BEND, ARROW] = [26, 18];

/** How far an arch rises. The further it has to go, the higher, so that arches nest. @type {(picture: Picture, x: number) => number} */
function riseFrom({ geometry: { encoder, gutter, stacked } }, x) {
  const reach = Math.abs(gutter - x) / (encoder.right - encoder.left + 60);
  return stacked ? 20 + 40 * reach : (encoder.outputs - 44) * (0.4 + 0.6 * Math.sqrt(reach));
}

/** The ribbons of one slot lie side by side, and so add up to one ribbon of full width. @type {(picture: Picture, slot: number, selector: string) => Child[]} */
function bundle(picture, slot, selector) {
  const { encoder, decoder, gutter, stacked } = picture.geometry;
  const [start, level, end] = [
    encoder.outputs - 1,
    decoder.cross[1] - RIBBON / 2 - 7,
    decoder.columns.x(slot) + 5 - ARROW,
  ];
  let before = 0;
  return Array.from(picture.rowOf("cross", slot), (weight, key) => {
    const [x, offset] = [encoder.columns.x(key), (0.5 - before - weight / 2) * RIBBON];
    before += weight;
    if (weight < FAINTEST) return false;
    const rise = riseFrom(picture, x);
    const [lane, y] = stacked ? [gutter - offset, level - offset] : [gutter + offset, level - offset];
    const over = stacked
      ? `C${x} ${start - rise * 1.4} ${lane} ${start - rise * 0.4} ${lane} ${start - 80}V${y + BEND}`
      : `C${x} ${start - rise / 0.75} ${lane} ${start - rise / 0.75} ${lane} ${start}V${y - BEND}`;
    return flow(
      selector,
      `M${x} ${start}${over}Q${lane} ${y} ${Math.min(lane + BEND, end)} ${y}H${end}`,
      weight * RIBBON,
      slot,
      key,
    );
  });
}

/** @type {(picture: Picture) => PageNode} */
export function drawRibbons(picture) {
  const { view, geometry, source } = picture;
  const [{ encoder, decoder, stacked }, { text, keys }] = [geometry, view.trace];
  const [weight, x] = [picture.rowOf("cross", view.slot)[source], encoder.columns.x(source)];
  const said =
    weight === undefined ? "" : fill(text.picture_looks, { key: keys.labels[source], share: percent(weight) });
  const half = widthOf(said) * 0.58;
  const place = stacked
    ? [clamp(x, 40 + half, encoder.right - half), encoder.outputs - 62]
    : [clamp(x, half + 6, geometry.gutter - half), encoder.outputs - riseFrom(picture, x) - 17];
  const tip = [decoder.columns.x(view.slot) + 4, decoder.cross[1] - RIBBON / 2 - 7];
  return h(
    "g.ribbons",
    {},
    ...picture.others.flatMap((at) => bundle(picture, at, "path.ribbon.faint")),
    ...bundle(picture, view.slot, "path.ribbon"),
    h("path.arrow", { d: `M${tip}l${-ARROW} -16v32z` }),
    label("text.looks.middle.halo", place[0], place[1], said, "cross"),
  );
}
