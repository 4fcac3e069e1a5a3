// What the page paints on a canvas, as shapes for a saved figure.

import { h } from "../core/dom.js";
import { clamp, range } from "../core/util.js";
import { colours, hex, palette } from "./colours.js";
import { printedNumbers } from "./drawing.js";
import { layoutOf } from "./heatmap.js";

/** @import { PageNode } from "../payloads" */
/** @import { Child } from "../core/dom.js" */

const SHADES = 0xfff8f8f8; // a picture of sound has many pixels; with fewer shades, neighbours join

/** A path for each colour. Neighbours of one colour become one box. @type {(pixels: Uint32Array, across: number[], down: number[]) => PageNode} */
function boxes(pixels, across, down) {
  /** @type {Map<number, string>} */
  const paths = new Map();
  const width = across.length - 1;
  for (const row of range(down.length - 1)) {
    for (let start = 0, end = 1; start < width; start = end++) {
      const colour = pixels[row * width + start];
      while (end < width && pixels[row * width + end] === colour) end++;
      const [left, right, top, bottom] = [across[start], across[end], down[row], down[row + 1]].map((at) =>
        at.toFixed(1),
      );
      if (left !== right && top !== bottom)
        paths.set(colour, `${paths.get(colour) ?? ""}M${left} ${top}H${right}V${bottom}H${left}z`);
    }
  }
  return h(
    "g",
    { "shape-rendering": "crispEdges" },
    ...[...paths].map(([colour, d]) => h("path", { d, fill: hex(colour) })),
  );
}

/** A heatmap's cells, from its numbers. @type {(canvas: HTMLCanvasElement, numbers: boolean) => Child[]} */
export function cellShapes(canvas, numbers) {
  const [element, { left, top }] = [canvas.parentElement ?? canvas, canvas.getBoundingClientRect()];
  const [spec, layout] = [element.spec, layoutOf(element)];
  if (!spec || !layout) return [];
  const [across, down] = [layout.x, layout.y].map(({ edges, size }) => edges.map((edge) => clamp(edge, 0, size)));
  return [
    h(
      "g",
      { transform: `translate(${left} ${top})`, "font-family": "sans-serif" },
      h("rect", { width: layout.x.size, height: layout.y.size, fill: `rgb(${palette().masked})` }),
      boxes(colours(spec.values, spec.top, spec.bottom), across, down),
      numbers && !spec.printed && printedNumbers(spec, layout),
    ),
  ];
}

/** A thumbnail or a spectrogram. @type {(canvas: HTMLCanvasElement) => Child[]} */
export function pixelShapes(canvas) {
  const [box, window] = [canvas, canvas.closest(".spectrogram") ?? canvas].map((part) => part.getBoundingClientRect());
  const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
  if (!image) return [];
  const pixels = new Uint32Array(image.data.buffer).map((pixel) => (image.width > 64 ? pixel & SHADES : pixel));
  const across = range(canvas.width + 1).map((at) =>
    clamp(box.left + (box.width * at) / canvas.width, window.left, window.right),
  );
  return [
    boxes(
      pixels,
      across,
      range(canvas.height + 1).map((at) => box.top + (box.height * at) / canvas.height),
    ),
  ];
}
