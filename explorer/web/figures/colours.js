// Numbers to pixels. NaN is a masked cell, and -Infinity one that has not been computed yet.

import { widgets } from "../core/dom.js";
import { clamp, range } from "../core/util.js";

/** @param {number[]} colour */
export const rgba = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;

/** @param {number} pixel */
const partsOf = (pixel) => [pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255];

/** @param {number} pixel */
export const hex = (pixel) =>
  `#${partsOf(pixel)
    .map((part) => part.toString(16).padStart(2, "0"))
    .join("")}`;

/** Black or white, whichever reads better on it. @param {number} pixel */
export function inkOn(pixel) {
  const [red, green, blue] = partsOf(pixel);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 128 ? "#000000" : "#ffffff";
}

/** @param {Record<"zero" | "top" | "negative" | "masked" | "ground", number[]>} named */
function makePalette(named) {
  const ramp = Uint32Array.from(range(511), (index) => {
    const [end, share] = [index < 255 ? named.negative : named.top, Math.abs(index - 255) / 255];
    return rgba(named.zero.map((value, part) => Math.round(value + (end[part] - value) * share)));
  });
  return { ...named, ramp };
}

const LIGHT = makePalette({
  zero: [250, 250, 254],
  top: [46, 42, 140],
  negative: [178, 84, 0],
  masked: [200, 204, 212],
  ground: [255, 255, 255],
});
const DARK = makePalette({
  zero: [20, 23, 40],
  top: [190, 196, 255],
  negative: [255, 170, 90],
  masked: [62, 62, 62],
  ground: [30, 35, 46],
});

export const palette = () => (document.body.classList.contains("dark") ? DARK : LIGHT);

/** @param {() => void} redraw */
export const onThemeChange = (redraw) =>
  new MutationObserver(redraw).observe(document.body, { attributeFilter: ["class"] });

/** @type {(values: ArrayLike<number>, top: number, bottom?: number) => Uint32Array<ArrayBuffer>} */
export function colours(values, top, bottom = 0) {
  const { ramp, masked, ground } = palette();
  const [grey, blank] = [rgba(masked), rgba(ground)];
  const found = new Uint32Array(values.length);
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (Number.isNaN(value)) found[index] = grey;
    else if (value === -Infinity) found[index] = blank;
    else found[index] = ramp[255 + Math.round(255 * clamp((value - bottom) / (top - bottom), -1, 1))];
  }
  return found;
}

/** @type {(canvas: HTMLCanvasElement, pixels: Uint32Array<ArrayBuffer>, width: number) => void} */
export function putPixels(canvas, pixels, width) {
  const height = pixels.length / width;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width, height), 0, 0);
}

// One pixel for each cell; CSS scales it.
widgets.pixels = (canvas, { values, width, top }) => putPixels(canvas, colours(values, top), width);
