// A heatmap's two layers: cells on a canvas, and labels and outlines in an SVG over it.

import { h } from "../core/dom.js";
import { clamp, range } from "../core/util.js";
import { colours, inkOn, palette, putPixels, rgba } from "./colours.js";
import { FONT, labelsOf } from "./layout.js";

/** @import { Attributes, Axis } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Layout, Scale, Spec } from "./layout.js" */

const SMALLEST_FONT = 9;
const [OUTSIDE, BETWEEN] = [-1, -2]; // in place of a cell's number

/** @type {(canvas: HTMLCanvasElement, spec: Spec, layout: Layout) => void} */
export function paintCells(canvas, spec, { x, y }) {
  const ratio = (window.devicePixelRatio || 1) * (canvas.closest("[data-presented]") ? 2 : 1);
  const cells = colours(spec.values, spec.top, spec.bottom);
  const [masked, line] = [rgba(palette().masked), rgba(palette().ground)];
  /** The cell of each pixel along an axis. @param {Scale} scale */
  const lookUp = (scale) => {
    const found = Int32Array.from(range(Math.round(scale.size * ratio)), (pixel) =>
      scale.cellAt((pixel + 0.5) / ratio),
    );
    if (scale.step < 9 || scale.axis.ticks) return found;
    return found.map((cell, pixel) => (pixel && cell !== found[pixel - 1] ? BETWEEN : cell));
  };
  const [across, down] = [lookUp(x), lookUp(y)];
  const pixels = new Uint32Array(across.length * down.length);
  for (let at = 0, start = 0; at < down.length; at++, start += across.length) {
    const row = down[at];
    if (at && row === down[at - 1]) {
      pixels.copyWithin(start, start - across.length, start);
      continue;
    }
    for (let pixel = 0; pixel < across.length; pixel++) {
      const column = across[pixel];
      if (row === BETWEEN || column === BETWEEN) pixels[start + pixel] = line;
      else if (row === OUTSIDE || column === OUTSIDE) pixels[start + pixel] = masked;
      else pixels[start + pixel] = cells[row * spec.columns.labels.length + column];
    }
  }
  // Masked cells are hatched, so that no shade of the scale can be taken for them.
  const gap = Math.round(7 * ratio);
  for (let row = 0; row < down.length; row++) {
    for (let at = row * across.length + gap - 1 - (row % gap); at < (row + 1) * across.length; at += gap) {
      if (pixels[at] === masked) pixels[at] = line;
    }
  }
  putPixels(canvas, pixels, across.length);
}

/** @type {(axis: Axis, index?: number) => string | null} */
export const tokenAt = (axis, index) => (axis.tokens && index !== undefined ? `${axis.tokens}:${index}` : null);

/** @type {(scale: Scale, index: number) => number[]} */
const edgesOf = (scale, index) => scale.edges.slice(index, index + 2);

/** Labels shrink before any is left out. @type {(scale: Scale, spacing: number) => number} */
const fontOf = (scale, spacing) => (scale.axis.ticks ? FONT : clamp(scale.step / spacing, SMALLEST_FONT, FONT));

/** Each cell's value, in type as large as fits. @type {(spec: Spec, layout: Layout) => Child} */
export function printedNumbers(spec, { x, y }) {
  const [shades, width] = [colours(spec.values, spec.top, spec.bottom), spec.columns.labels.length];
  const size = Math.min(
    FONT,
    x.step / (spec.values.some((value) => value < 0 && value > -Infinity) ? 3 : 2.4),
    y.step * 0.9,
  );
  const numbers = Array.from(spec.values, (value, at) => {
    const [across, down] = [edgesOf(x, at % width), edgesOf(y, Math.floor(at / width))].map(
      ([from, to]) => (from + to) / 2,
    );
    const inside = across > 0 && across < x.size && down > 0 && down < y.size;
    const place = { x: across.toFixed(1), y: (down + size * 0.35).toFixed(1), fill: inkOn(shades[at]) };
    return inside && Number.isFinite(value) && h("text", place, value.toFixed(2));
  });
  return h("g.printed", { "font-size": size.toFixed(1), "text-anchor": "middle" }, ...numbers);
}

/** @type {(spec: Spec, layout: Layout) => Child[]} */
export function overlay(spec, layout) {
  const { x, y, slanted, left: margin } = layout;
  /** @type {(selector: string, across: number[], down: number[], outset?: number, more?: Attributes) => Child} */
  function box(selector, across, down, outset = 0, more = {}) {
    const [left, right] = across.map((pixel) => clamp(pixel, 0, x.size));
    const [top, bottom] = down.map((pixel) => clamp(pixel, 0, y.size));
    const [width, height] = [right - left + 2 * outset, bottom - top + 2 * outset];
    return right > left && bottom > top && h(selector, { x: left - outset, y: top - outset, width, height, ...more });
  }
  const [rowFont, columnFont] = [fontOf(y, 1), slanted ? fontOf(x, 1.25) : FONT];
  const rows = labelsOf(y, rowFont, margin + 2, spec.focus).flatMap(({ pixel, text, index }) => {
    const token = { "data-token": tokenAt(spec.rows, index) };
    return [
      h(
        index !== undefined && index === spec.focus ? "text.row.focus" : "text.row",
        { x: -6, y: pixel + 4, ...token },
        text,
      ),
      token["data-token"] && box("rect.band", [0, x.size], edgesOf(y, index ?? 0), 0, token),
    ];
  });
  const needed = slanted ? columnFont * 1.25 : spec.columns.numbered ? 34 : 1;
  const columns = labelsOf(x, needed, 100, spec.cited).flatMap(({ pixel, text, index }) => {
    const token = { "data-token": tokenAt(spec.columns, index) };
    const place = slanted
      ? { transform: `translate(${pixel + 4} ${y.size + 11}) rotate(-42)` }
      : { x: pixel, y: y.size + 16 };
    return [
      h(slanted ? "text.row" : "text.column", { ...place, ...token }, text),
      token["data-token"] && box("rect.band", edgesOf(x, index ?? 0), [0, y.size], 0, token),
    ];
  });
  const extra = spec.columns.extra && x.edges[spec.columns.labels.length - 1] < x.size;
  return [
    h("rect.frame", { width: x.size, height: y.size }),
    spec.printed && printedNumbers(spec, layout),
    h("g", { style: `font-size:${rowFont}px` }, ...rows),
    h("g", { style: `font-size:${columnFont}px` }, ...columns),
    extra &&
      h("text.extra", { transform: `translate(${x.size + 12} ${y.size}) rotate(-90)` }, `${spec.columns.extra} ↑`),
    // Outlines lie outside what they mark, or they would hide a thin row.
    spec.focus != null && box("rect.outline", [0, x.size], edgesOf(y, spec.focus), 1.5),
    spec.cell && box("rect.outline.cell", edgesOf(x, spec.cell[1]), edgesOf(y, spec.cell[0]), 1.5),
  ];
}
