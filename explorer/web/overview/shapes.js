// What both stacks are drawn with.

import { h } from "../core/dom.js";
import { clamp, once, range, unpack } from "../core/util.js";
import { shorten } from "../figures/layout.js";

/** @import { Attributes, PageNode, Vectors } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Band, Columns, Geometry } from "./geometry.js" */
/** @typedef {Geometry["encoder"] | Geometry["decoder"]} Stack */

export const RIBBON = 20; // pixels, for a weight of 1 in cross-attention
export const ARC = 9; // and in self-attention
export const FAINTEST = 0.004; // a smaller weight would not show
const SMALLEST_FONT = 10;
const MOST_CARDS = 4;
const MOST_TAB_STOPS = 24;

const numbersOf = once((/** @type {Vectors} */ vectors) => new Float32Array(unpack(vectors.data)));

/** As Python's `percent`, which never rounds a chance to nothing, or a doubt away. @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share >= 0.9995 && share < 1) return ">99.9%";
  return `${(100 * share).toFixed((share > 0 && share < 0.0095) || (share >= 0.995 && share < 1) ? 1 : 0)}%`;
}

/** Play shows the stages one after another, in this order. @type {(order: number, ...children: Child[]) => PageNode} */
export const stage = (order, ...children) => h("g.stage", { style: `--order:${order}` }, ...children);

/** @type {(selector: string, x: number, y: number, text: string, term?: string) => PageNode} */
export const label = (selector, x, y, text, term) =>
  h(selector, { x, y, "data-term": term, tabindex: term && 0 }, text);

/** A card for each layer, the shown one in front. @type {(stack: Stack, layers: number) => Child[]} */
export const cards = ({ left, right, top, bottom }, layers) =>
  range(Math.min(layers, MOST_CARDS))
    .reverse()
    .map((depth) =>
      h("rect.layer-card", {
        x: left + 4 * depth,
        y: top - 4 * depth,
        width: right - left,
        height: bottom - top,
        rx: 12,
      }),
    );

/** @type {(stack: Stack, title: string, term: string) => PageNode} */
export const stackName = ({ left, top }, title, term) => label("text.title.halo", left + 14, top + 20, title, term);

/** @type {(stack: Stack, band: Band, kind: string, name: string, opens: Attributes) => PageNode} */
export function block({ left, right }, [top, bottom], kind, name, opens) {
  const size = { x: left + 10, y: top, width: right - left - 20, height: bottom - top, rx: 8 };
  return h(`rect.block.${kind}`, { ...size, ...opens, "data-block": kind, "aria-label": name });
}

/** @type {(stack: Stack, band: Band, name: string, term: string) => PageNode} */
export const blockName = ({ left }, [top], name, term) => label("text.name", left + 18, top + 17, name, term);

/** Each token's vector goes straight up. @type {(columns: Columns, which: number[], from: number, to: number, selector?: string) => PageNode} */
export const rises = (columns, which, from, to, selector = "path.rises") =>
  h(selector, { d: which.map((at) => `M${columns.x(at)} ${from}V${to}`).join("") });

/** The first numbers of each vector. Where there is no room, fewer. @type {(vectors: Vectors, rows: number[], columns: Columns, y: number) => PageNode} */
export function strips(vectors, rows, columns, y) {
  const narrowest = Math.min(...rows.map((_, at) => columns.width(at)));
  const count = clamp(Math.floor((narrowest - 4) / 5), 1, vectors.width);
  const cell = Math.min(5, narrowest * 0.9);
  const cells = rows.flatMap((row, at) =>
    range(count).map((number) => {
      const value = numbersOf(vectors)[row * vectors.width + number] / vectors.top;
      const place = { x: columns.x(at) + (number - count / 2) * cell, y, width: cell, height: 14 };
      return h(value < 0 ? "rect.negative" : "rect", {
        ...place,
        "fill-opacity": (0.12 + 0.88 * Math.abs(value)).toFixed(2),
      });
    }),
  );
  return h("g.strips", { "data-term": "vector" }, ...cells);
}

/** Turned labels are thinned where they would touch, but never the one that `kept` names. @type {(columns: Columns, at: number, kept: number) => boolean} */
function hasLabel(columns, at, kept) {
  const every = columns.turned ? Math.ceil(SMALLEST_FONT / columns.width(0)) : 1;
  return at === kept || (at % every === 0 && !(Math.abs(at - kept) < every));
}

/** @type {(columns: Columns, at: number, band: Band, text: string, kept: number, classes: string, more?: Attributes) => PageNode} */
export function chip(columns, at, [top, bottom], text, kept, classes, more = {}) {
  const [x, width] = [columns.x(at), Math.max(Math.min(columns.width(at) - (columns.turned ? 1 : 4), 120), 1)];
  const height = columns.turned ? bottom - top : 30;
  const font = columns.width(at) < SMALLEST_FONT ? 12 : Math.min(columns.width(at), 13);
  const place = columns.turned
    ? { transform: `translate(${x + 0.35 * font} ${top + height / 2}) rotate(-90)`, "font-size": font }
    : { x, y: top + 20, "font-size": (14.5 * columns.shrunk).toFixed(1) };
  const reachable = "data-follow" in more && columns.count <= MOST_TAB_STOPS;
  return h(
    `g.token.${classes}.${columns.width(at) < 14 ? "thin" : ""}`,
    { ...more, tabindex: reachable && 0 },
    h("rect", { x: x - width / 2, y: top, width, height, rx: Math.min(7, width / 3) }),
    hasLabel(columns, at, kept) && h("text", place, columns.turned ? shorten(text, (15 * height) / font) : text),
  );
}

/**
 * Self-attention: from each key below to the query above, as wide as its weight.
 * @type {(columns: Columns, band: Band, query: number, weights: ArrayLike<number>, selector: string) => Child[]}
 */
export function arcs(columns, [top, bottom], query, weights, selector) {
  const [end, low, high] = [columns.x(query), bottom - 5, top + 24];
  return Array.from(weights, (weight, key) => {
    const d = `M${columns.x(key)} ${low}C${columns.x(key)} ${(low + high) / 2} ${end} ${low - 6} ${end} ${high}`;
    return weight >= FAINTEST && flow(selector, d, weight * ARC, query, key);
  });
}

/** @type {(selector: string, d: string, width: number, query: number, key: number) => PageNode} */
export const flow = (selector, d, width, query, key) =>
  h(selector, { d, "stroke-width": width.toFixed(3), pathLength: 1, "data-query": query, "data-key": key });
