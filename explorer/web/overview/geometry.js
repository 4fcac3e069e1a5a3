// Where the two stacks, their blocks and their columns lie. Everything flows upwards, as in the paper's figure 1.

import { clamp, once, range } from "../core/util.js";
import { widthOf } from "../figures/layout.js";

/** @import { LaneView } from "../payloads" */
/** @import { View } from "../player/view.js" */
/** @typedef {[top: number, bottom: number]} Band */
/** @typedef {ReturnType<typeof columnsOf>} Columns */
/** @typedef {ReturnType<typeof arrange>} Geometry */

const NARROW = 720; // pixels; below this, the decoder stands above the encoder
const [GUTTER, LOOP, MARGIN] = [84, 34, 14]; // room for the ribbons, for the loop on the right, and inside a stack
const STACKED_HEIGHTS = [470, 400];

/** The widest label that each slot ever has, so that no column moves between two passes. */
const slotWidths = once((/** @type {LaneView} */ lane) => {
  const widths = lane.slots.map((slot) => [widthOf(slot.read), widthOf(slot.written), widthOf(slot.expected ?? "")]);
  /** @type {{ read: number, written: number }[]} */
  const found = [];
  for (const { slots } of lane.frames.flatMap((frame) => frame.hypotheses)) {
    slots.forEach((id, at) => {
      const [[read, ...written], before] = [widths[id], found[at] ?? { read: 0, written: 0 }];
      found[at] = { read: Math.max(read, before.read), written: Math.max(...written, before.written) };
    });
  }
  return found;
});

/** @type {(widths: number[]) => number} */
const sum = (widths) => widths.reduce((total, width) => total + width, 0);

/**
 * Each column is as wide as its label needs. Where they do not fit, all are alike and the labels are turned.
 * @param {number[]} wanted
 * @param {number} left
 * @param {number} room
 * @param {number[]} [shares] the edges of columns of sound
 */
function columnsOf(wanted, left, room, shares) {
  const [count, turned] = [wanted.length, !shares && sum(wanted) > room * 1.12];
  const spare = clamp((room - sum(wanted)) / count, -Infinity, 56);
  const widths = wanted.map((width) =>
    turned ? room / count : spare < 0 ? (width * room) / sum(wanted) : width + spare,
  );
  const start = left + (room - sum(widths)) / 2;
  const edges =
    shares?.map((share) => left + share * room) ?? range(count + 1).map((at) => start + sum(widths.slice(0, at)));
  return {
    count,
    turned,
    left,
    room,
    edges,
    shrunk: turned ? 1 : Math.min(room / sum(wanted), 1),
    /** @param {number} at */
    x: (at) => Math.round((edges[at] + edges[at + 1]) * 5) / 10,
    /** @param {number} at */
    width: (at) => edges[at + 1] - edges[at],
  };
}

/** Shares out a stack's height among its blocks, from the top down. @type {(top: number, bottom: number, shares: number[]) => Band[]} */
function bands(top, bottom, shares) {
  const [first, gap] = [top + 30, 10];
  const each = (bottom - first - gap * shares.length) / sum(shares);
  return shares.map((share, at) => {
    const start = first + each * sum(shares.slice(0, at)) + gap * at;
    return [Math.round(start), Math.round(start + each * share)];
  });
}

/** The rows under a stack, from the foot up. @type {(foot: number, tall: boolean) => { caption: number, tokens: Band, strip: number, bottom: number }} */
function footing(foot, tall) {
  const top = foot - (tall ? 92 : 62);
  return { caption: foot - 6, tokens: [top, foot - 32], strip: top - 24, bottom: top - 48 };
}

/**
 * @param {View} view
 * @param {{ width: number, height: number }} size
 */
export function arrange({ trace, lane, frame, room }, { width, height }) {
  const stacked = width < NARROW;
  const sources = trace.keys.labels.map((label) =>
    trace.sound ? 420 / trace.keys.labels.length : widthOf(label) + 14,
  );
  const slots = range(room).map((at) => {
    const { read, written } = slotWidths(lane)[at];
    return Math.max(read, frame.together ? Math.max(written, 22) : 0) + 14;
  });
  const inner = width - GUTTER - LOOP - 4 * MARGIN - 8;
  const share = clamp(sum(sources) / (sum(sources) + sum(slots)), 0.36, 0.55);
  const encoderRight = stacked ? width - 14 : 4 + inner * share + 2 * MARGIN;
  const [encoderLeft, decoderLeft] = [4, stacked ? 34 : encoderRight + GUTTER];
  const decoderRight = width - (stacked ? 24 : LOOP);
  const whole = stacked ? sum(STACKED_HEIGHTS) : height;

  const keys = columnsOf(sources, encoderLeft + MARGIN, encoderRight - encoderLeft - 2 * MARGIN, trace.keys.edges);
  const queries = columnsOf(slots, decoderLeft + MARGIN, decoderRight - decoderLeft - 2 * MARGIN);
  const tall = keys.turned || queries.turned || Boolean(trace.sound);
  const [below, beside] = [footing(whole, tall), footing(stacked ? STACKED_HEIGHTS[0] : whole, tall)];
  const decoderTop = Math.max(132, Math.round(beside.bottom * 0.31));
  const encoderTop = stacked ? STACKED_HEIGHTS[0] + 120 : decoderTop + 26;
  const [encoderFeed, encoderSelf] = bands(encoderTop, below.bottom, [1, 2.6]);
  const [feed, cross, self] = bands(decoderTop, beside.bottom, [1, 1.9, 2.3]);
  return {
    stacked,
    width,
    height: whole,
    gutter: stacked ? 16 : encoderRight + GUTTER / 2 + 10,
    encoder: {
      ...below,
      left: encoderLeft,
      right: encoderRight,
      top: encoderTop,
      outputs: encoderTop - 38,
      feed: encoderFeed,
      self: encoderSelf,
      columns: keys,
    },
    decoder: {
      ...beside,
      left: decoderLeft,
      right: decoderRight,
      top: decoderTop,
      feed,
      cross,
      self,
      columns: queries,
    },
  };
}
