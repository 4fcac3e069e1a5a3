// The right half of the picture: what the decoder reads, and its three blocks.

import { h } from "../core/dom.js";
import { fill, range } from "../core/util.js";
import { arcs, block, blockName, cards, chip, label, rises, stackName, stage, strips } from "./shapes.js";

/** @import { PageNode } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Picture } from "./picture.js" */

/** What lies to the right of the slot is hidden from it. @type {(picture: Picture) => Child[]} */
function mask({ view, geometry: { decoder } }) {
  const [{ text }, [top, bottom], right] = [view.trace, decoder.self, decoder.right - 14];
  if (!view.frame.causal) return [];
  const [left, high, low] = [Math.min(decoder.columns.edges[view.slot + 1], right), top + 26, bottom - 4];
  const hatches = range(Math.max(Math.floor((right - left) / 9), 0)).map(
    (at) => `M${left + 9 * at + 1} ${low}l8 ${high - low}`,
  );
  return [
    h("path.mask", { d: hatches.join("") }),
    right - left > 110 &&
      label("text.soft.middle.halo", (left + right) / 2, (high + low) / 2 + 5, text.picture_masked, "mask"),
  ];
}

/** @param {Picture} picture */
function footnote({ view: { trace, lane, frame, slots } }) {
  const { text } = trace;
  if (lane.family === "training") return text.picture_shifted;
  if (frame.causal || lane.family === "ar") return frame.together ? text.picture_draft : text.picture_written;
  if (lane.spread) return text.picture_spread;
  if (lane.length?.count === slots.length) return fill(text.picture_length, { ...lane.length });
  return fill(text.picture_slots, { count: slots.length });
}

/** In NAT, the encoder's output says how many slots there are. @type {(picture: Picture) => Child} */
function lengthArrow({ view, geometry: { encoder, decoder, stacked } }) {
  if (stacked || view.lane.length?.count !== view.slots.length || view.frame.causal) return false;
  const [x, y] = [encoder.right + 22, decoder.tokens[0] + 15];
  const d = `M${encoder.columns.edges[encoder.columns.count]} ${encoder.outputs + 7}H${x - 8}q8 0 8 8V${y - 8}q0 8 8 8H${decoder.left}`;
  return h(
    "g.length",
    {},
    h("path.dashed", { d }),
    h("path.head", { d: `M${decoder.left + 9} ${y}l-10 -6v12z` }),
    label("text.coloured", x + 6, y - 9, view.trace.text.picture_length_short, "length"),
  );
}

/** @type {(picture: Picture, ribbons: PageNode) => PageNode} */
export function drawDecoder(picture, ribbons) {
  const { view, geometry, opens, rowOf } = picture;
  const [{ trace, lane, frame, slots, slot }, { decoder }] = [view, geometry];
  const [{ text }, { columns }] = [trace, decoder];
  const lit = frame.together ? range(slots.length) : [slot];
  const tokens = range(view.room).map((at) => {
    if (!slots[at]) return chip(columns, at, decoder.tokens, "", slot, "empty");
    const [{ blank, read }, follow] = [slots[at], { "data-follow": `slot:${at}` }];
    const classes = `${at === slot ? "followed" : ""}.${blank ? "empty" : ""}`;
    return chip(columns, at, decoder.tokens, blank ? text.picture_blank : read, slot, classes, follow);
  });
  const self = frame.causal ? text.decoder : text.picture_open;
  const title =
    decoder.right - decoder.left > 440
      ? text[`picture_decoder_${lane.family === "training" ? "training" : frame.together ? "together" : "long"}`]
      : text.picture_decoder;
  const rows = slots.map(({ row }) => row);
  return h(
    "g.decoder",
    { key: picture.playing ? `playing ${view.current}` : "" },
    ...cards(decoder, trace.layers.decoder),
    rises(columns, slots.length > 48 ? [] : range(slots.length), decoder.tokens[0], decoder.top + 30),
    stage(0, lengthArrow(picture), ...tokens),
    stage(
      1,
      rises(columns, lit, decoder.tokens[0], decoder.top + 30, "path.rises.followed"),
      strips(lane.inputs, rows, columns, decoder.strip),
    ),
    stage(
      2,
      block(decoder, decoder.self, "self", self, opens("decoder.self.attention")),
      ...mask(picture),
      ...picture.others.flatMap((at) => arcs(columns, decoder.self, at, rowOf("decoder", at), "path.arc.faint")),
      ...arcs(columns, decoder.self, slot, rowOf("decoder", slot), "path.arc"),
    ),
    stage(3, block(decoder, decoder.cross, "cross", text.cross, opens("decoder.cross.attention")), ribbons),
    stage(5, block(decoder, decoder.feed, "feed", text.picture_feed, opens("decoder.feed_forward.feed_forward"))),
    stackName(decoder, title, "decoder"),
    blockName(decoder, decoder.self, self, frame.causal ? "mask" : "self"),
    blockName(decoder, decoder.cross, text.cross, "cross"),
    blockName(decoder, decoder.feed, text.picture_feed, "feed_forward"),
    label(
      "text.soft.halo",
      decoder.left + 10,
      decoder.strip - 6,
      lane.adds_positions ? text.picture_embedded : text.picture_embedded_only,
      "embedding",
    ),
    label("text.soft.middle", (decoder.left + decoder.right) / 2, decoder.caption, footnote(picture)),
  );
}
