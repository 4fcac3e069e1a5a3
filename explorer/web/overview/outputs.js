// Above the decoder: the next token and its way back in, or what every slot writes, or every slot's loss.

import { h } from "../core/dom.js";
import { clamp } from "../core/util.js";
import { shorten } from "../figures/layout.js";
import { chip, label, percent, rises, stage } from "./shapes.js";

/** @import { PageNode } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Picture } from "./picture.js" */

const [CARD, BAR, ROW] = [244, 84, 24];
const TALLEST_LOSS = 5; // a bar is cut off here

/** @type {(picture: Picture) => Child[]} */
function nextToken({ view, geometry: { decoder, width }, opens, playing }) {
  const [{ text }, slot, { columns }] = [view.trace, view.slots[view.slot], decoder];
  const chosen = slot.bars.filter((bar) => bar.token === slot.token);
  const bars = slot.bars.slice(0, 3).includes(chosen[0])
    ? slot.bars.slice(0, 3)
    : [...slot.bars.slice(0, 2), ...chosen];
  const left = clamp(columns.x(view.slot) - CARD / 2, decoder.left - 10, decoder.right - CARD - 4);
  const top = decoder.top - 128;
  const rows = bars.flatMap((bar, at) => {
    const [y, length, bold] = [top + 45 + ROW * at, 1 + bar.share * BAR, bar.token === slot.token ? "chosen" : ""];
    return [
      label(`text.end.${bold}`, left + 94, y, shorten(bar.label, 78)),
      h(`rect.chance.${bold}`, { x: left + 102, y: y - 12, width: length, height: 14, rx: 2 }),
      label("text.share", left + 107 + length, y, percent(bar.share)),
    ];
  });
  const card = [
    rises(columns, [view.slot], decoder.top, top + 104, "path.rises.followed"),
    h("rect.block.next", {
      x: left,
      y: top,
      width: CARD,
      height: 104,
      rx: 10,
      ...opens("decoder.softmax"),
      "aria-label": text.picture_next,
    }),
    label(
      "text.name",
      left + 12,
      top + 20,
      slot.written === "END" ? text.picture_ends : text.picture_next,
      "probability",
    ),
    h("g.chances", {}, ...rows),
  ];
  if (slot.written === "END" || view.slot + 1 >= view.room) return [stage(6, ...card)];
  const [y, edge, floor] = [top + 40 + ROW * bars.indexOf(chosen[0]), width - 4, decoder.tokens[1] + 12];
  const [x, tip] = [columns.x(view.slot + 1), decoder.tokens[0] + (columns.turned ? 60 : 30)];
  const d = `M${left + CARD} ${y}H${edge - 8}q8 0 8 8V${floor - 8}q0 8 -8 8H${x + 6}q-6 0 -6 -6V${tip + 7}`;
  const travels = { style: `offset-path:path("${d}V${tip - 15}")` };
  return [
    stage(6, ...card),
    stage(
      7,
      h("path.dashed.loop", { d }),
      h("path.head", { d: `M${x} ${tip}l-6 9h12z` }),
      edge - left - CARD > 96 && label("text.coloured.end", edge - 6, y - 8, text.picture_read_next, "ar"),
    ),
    playing && h("text.traveller.middle.halo", { ...travels, y: 5 }, slot.written),
  ];
}

/** @type {(picture: Picture) => Child[]} */
function everySlot({ view, geometry: { decoder } }) {
  const [{ slots, trace }, { columns }] = [view, decoder];
  const training = view.lane.family === "training";
  const top = decoder.top - (columns.turned ? 78 : 52);
  const marks = slots.flatMap((slot, at) => {
    const [x, follow] = [columns.x(at), { "data-follow": `slot:${at}` }];
    const classes = `written.${slot.mark}.${at === view.slot ? "followed" : ""}`;
    const height = training ? 1 + (30 * Math.min(Number(slot.loss), TALLEST_LOSS)) / TALLEST_LOSS : 0;
    const width = Math.min(18, columns.width(at) - 1);
    const share = slot.bars.find((bar) => bar.token === slot.token)?.share ?? slot.shade;
    return [
      chip(columns, at, [top, top + 60], (training && slot.expected) || slot.written, view.slot, classes, follow),
      training && h("rect.loss", { x: x - width / 2, y: top - 4 - height, width, height }),
      (!columns.turned || at === view.slot) &&
        label("text.share.middle", x, top - 8 - height, training ? (slot.loss ?? "") : percent(share)),
    ];
  });
  const heading = training ? trace.text.picture_losses : trace.text.picture_all;
  const all = slots.map((_, at) => at);
  return [
    stage(
      6,
      rises(columns, all, decoder.top - 8, top + (columns.turned ? 60 : 30), "path.rises.followed"),
      ...marks,
      label(
        "text.name.middle",
        (decoder.left + decoder.right) / 2,
        Math.max(top - (training ? 60 : 32), 14),
        heading,
        training ? "loss" : "nat",
      ),
    ),
  ];
}

/** @type {(picture: Picture) => PageNode} */
export const drawOutputs = (picture) =>
  h(
    "g.decoder.outputs",
    { key: picture.playing ? `playing ${picture.view.current}` : "" },
    ...(picture.view.frame.together ? everySlot(picture) : nextToken(picture)),
  );
