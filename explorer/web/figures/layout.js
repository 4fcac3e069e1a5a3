// Where a heatmap's cells and labels lie.

import { range } from "../core/util.js";

/** @import { Axis, Heatmap } from "../payloads" */
/**
 * @typedef {object} Extras
 * @property {Float32Array} values row by row
 * @property {number} [cited] a column whose label always shows
 * @property {[number, number] | null} [cell] the outlined one
 * @property {(cell: [number, number]) => void} [onCell]
 * @property {string} [subject] what it is a picture of; a zoom lasts as long as this does
 */
/** @typedef {Omit<Heatmap, "data"> & Extras} Spec */
/** @typedef {ReturnType<typeof scaleOf>} Scale */
/** @typedef {ReturnType<typeof layOut>} Layout */
/** @typedef {{ x: number[], y: number[] }} Zoom The shares of each axis from which and to which it is shown. */
/** @typedef {{ pixel: number, text: string, index?: number }} Label */

export const FONT = 13;

const ruler = document.createElement("canvas").getContext("2d");
if (ruler) ruler.font = `600 ${FONT}px system-ui, sans-serif`;

/** @param {string} label */
export const widthOf = (label) => ruler?.measureText(label).width ?? label.length * FONT;

/** @type {(label: string, room: number) => string} */
export function shorten(label, room) {
  if (label.length * FONT <= room) return label;
  const letters = [...label].slice(0, 40);
  while (letters.length > 1 && widthOf(letters.join("")) > room) letters.splice(-2, 2, "…");
  return letters.join("");
}

/** @param {string[]} labels */
export const longest = (labels) => labels.reduce((best, label) => (label.length >= best.length ? label : best), "");

/** @param {Axis} axis */
export const widest = (axis) => widthOf(axis.widest ?? longest(axis.labels));

/**
 * Where an axis's cells lie, in pixels, when the shares `from` to `to` of it fill `size`.
 * @param {Axis} axis
 * @param {number} size
 */
export function scaleOf(axis, size, [from, to] = [0, 1]) {
  const count = axis.labels.length;
  /** @param {number} share */
  const place = (share) => ((share - from) / (to - from)) * size;
  const edges = (axis.edges ?? range(count + 1).map((index) => index / count)).map(place);
  return {
    axis,
    size,
    edges,
    place,
    step: (edges[count] - edges[0]) / count,
    /** @param {number} pixel */
    cellAt: (pixel) => (pixel < edges[0] || pixel >= edges[count] ? -1 : edges.findIndex((edge) => edge > pixel) - 1),
    /** @param {number} pixel */
    share: (pixel) => from + (pixel / size) * (to - from),
  };
}

/**
 * @param {Spec} spec
 * @param {{ width: number, height: number }} size
 * @param {Zoom | null} zoom
 */
export function layOut({ rows, columns, spectrogram }, size, zoom) {
  const left = rows.ticks ? 52 : Math.min(Math.max(widest(rows), 24) + 12, size.width * 0.45);
  const top = spectrogram ? Math.round(size.height * 0.27) : 3;
  const room = size.width - left - (columns.ticks ? 22 : 6);
  const width = Math.floor(columns.ticks ? room : Math.min(room, columns.labels.length * 64));
  const slanted = !columns.ticks && !columns.numbered && widest(columns) > width / columns.labels.length - 2;
  const bottom = slanted ? Math.min(widest(columns) * 0.72 + 16, 84) : 22;
  const height = Math.floor(Math.min(size.height - top - bottom, rows.ticks ? Infinity : rows.labels.length * 52));
  const [across, down] = /** @type {[number, number][]} */ ([zoom?.x, zoom?.y]);
  return { left, top, slanted, x: scaleOf(columns, width, across), y: scaleOf(rows, height, down) };
}

/**
 * The labels that fit, if each needs so many pixels. Crowded ones are thinned, but the one at `kept` always stays.
 * @type {(scale: Scale, needed: number, room: number, kept?: number) => Label[]}
 */
export function labelsOf({ axis, edges, step, size, place }, needed, room, kept = NaN) {
  /** @param {Label} label */
  const inside = ({ pixel }) => pixel >= -1 && pixel <= size + 1;
  if (axis.ticks) return axis.ticks.map(([share, text]) => ({ pixel: place(share), text })).filter(inside);
  const every = Math.ceil(needed / step - 0.001);
  return axis.labels
    .map((text, index) => ({ pixel: (edges[index] + edges[index + 1]) / 2, text, index }))
    .filter(({ text, index }) => text && (index === kept || (index % every === 0 && !(Math.abs(index - kept) < every))))
    .filter(inside)
    .map((label) => ({ ...label, text: shorten(label.text, room) }));
}
