// The left half of the picture: the input rises through the encoder, once.

import { h } from "../core/dom.js";
import { range } from "../core/util.js";
import { weightsOf } from "../player/view.js";
import { arcs, block, blockName, cards, chip, label, rises, stackName, stage, strips } from "./shapes.js";

/** @import { PageNode } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Picture } from "./picture.js" */

/** The same nodes from step to step, which `patch` then passes over. @type {{ of: unknown[], nodes: PageNode[] }} */
let kept = { of: [], nodes: [] };

/** @param {Picture} picture */
function vectorRows({ view: { trace }, geometry: { encoder, width, height } }) {
  const of = [trace, width, height, encoder.right, encoder.strip];
  if (of.some((part, at) => part !== kept.of[at])) {
    const [all, { inputs, outputs }] = [range(encoder.columns.count), trace.encoder];
    const below = inputs ? strips(inputs, all, encoder.columns, encoder.strip) : h("g");
    kept = { of, nodes: [below, strips(outputs, all, encoder.columns, encoder.outputs)] };
  }
  return kept.nodes;
}

/** The spectrogram itself is a canvas under these. @type {(picture: Picture) => Child[]} */
function soundAxis({ view: { trace }, geometry: { encoder }, source }) {
  const [{ columns, strip, tokens }, { ticks = [], extra }] = [encoder, trace.keys];
  const stretches = range(columns.count).map((at) =>
    h(`rect.stretch.${at === source ? "followed" : ""}`, {
      x: columns.edges[at],
      y: strip,
      width: columns.width(at),
      height: tokens[1] - 6 - strip,
      "data-follow": `source:${at}`,
    }),
  );
  const turned = { transform: `translate(${columns.x(columns.count - 1) + 4} ${(strip + tokens[1]) / 2}) rotate(-90)` };
  return [
    ...stretches,
    ...ticks.map(([share, text]) =>
      label("text.soft.middle", columns.left + share * columns.room, tokens[1] + 8, text),
    ),
    extra && h("text.soft.middle", { ...turned, "data-term": "padding" }, extra),
  ];
}

/** @type {(picture: Picture) => PageNode} */
export function drawEncoder(picture) {
  const { view, geometry, source, tables, opens } = picture;
  const [{ trace }, { encoder }] = [view, geometry];
  const [{ text, keys, queries, sound }, { columns }] = [trace, encoder];
  const [all, [inputs, outputs]] = [range(columns.count), vectorRows(picture)];
  const row = tables.encoder && weightsOf(view, "encoder", tables.encoder).subarray(source * columns.count);
  const tokens = () =>
    keys.labels.map((name, at) =>
      chip(columns, at, encoder.tokens, name, source, at === source ? "followed" : "", {
        "data-follow": `source:${at}`,
      }),
    );
  const enters = sound
    ? text.picture_sound
    : trace.encoder.adds_positions
      ? text.picture_embedded
      : text.picture_embedded_only;
  const title = encoder.right - encoder.left > 440 ? text.picture_encoder_long : text.picture_encoder;
  return h(
    "g.encoder",
    { key: picture.playing ? "playing" : "" },
    ...cards(encoder, trace.layers.encoder),
    stage(
      1,
      rises(columns, columns.count > 48 ? [] : all, sound ? encoder.strip : encoder.tokens[0], encoder.outputs + 14),
    ),
    rises(columns, [source], sound ? encoder.strip : encoder.tokens[0], encoder.outputs + 14, "path.rises.followed"),
    stage(0, ...(sound ? soundAxis(picture) : tokens())),
    stage(1, inputs),
    stage(
      2,
      block(encoder, encoder.self, "self", text.picture_self, opens("encoder.self.attention")),
      ...(row && source < queries.labels.length
        ? arcs(columns, encoder.self, source, row.subarray(0, columns.count), "path.arc")
        : []),
    ),
    stage(3, block(encoder, encoder.feed, "feed", text.picture_feed, opens("encoder.feed_forward.feed_forward"))),
    stage(4, outputs),
    stackName(encoder, title, "encoder"),
    blockName(encoder, encoder.self, text.picture_self, "self"),
    blockName(encoder, encoder.feed, text.picture_feed, "feed_forward"),
    label("text.soft.halo", encoder.left + 10, encoder.strip - 6, enters, sound ? "spectrogram" : "embedding"),
    label("text.soft.middle", (encoder.left + encoder.right) / 2, encoder.caption, text.picture_input),
  );
}
