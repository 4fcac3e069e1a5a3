// The heatmap widget. Point, tap or use the arrow keys for a cell's value; drag to zoom in, double-click to zoom out.

import { light } from "../core/controls.js";
import { find, findAll, h, patch, widgets } from "../core/dom.js";
import { clamp, once, unpack } from "../core/util.js";
import { onThemeChange } from "./colours.js";
import { overlay, paintCells, tokenAt } from "./drawing.js";
import { layOut } from "./layout.js";

/** @import { Heatmap, Spectrogram } from "../payloads" */
/** @import { Layout, Scale, Spec, Zoom } from "./layout.js" */
/** @typedef {[number, number]} Cell */
/** @typedef {{ size: { width: number, height: number }, layout?: Layout, zoom: Zoom | null, pointed: Cell | null }} View */

const DRAG = 12; // pixels; a shorter move is a click
/** @type {Record<string, Cell>} */
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const viewOf = once((/** @type {Element} */ element) => {
  listenTo(/** @type {HTMLElement} */ (element));
  resized.observe(element);
  const size = { width: element.clientWidth, height: element.clientHeight };
  return /** @type {View} */ ({ size, zoom: null, pointed: null });
});
/** @param {Element} element */
export const layoutOf = (element) => viewOf(element).layout;
const bytesOf = once((/** @type {Spectrogram} */ sound) => new Uint8Array(unpack(sound.data)));
const specOf = once((/** @type {Heatmap} */ sent) => ({
  ...sent,
  subject: sent.data,
  values: new Float32Array(unpack(sent.data)),
}));

/** @type {(left: number, top: number, width: number, height: number) => string} */
const at = (left, top, width, height) => `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;

/** @param {Element} element */
function draw(element) {
  const [spec, view] = [element.spec, viewOf(element)];
  if (!spec || !view.size.width) return;
  view.layout = layOut(spec, view.size, view.zoom);
  const { left, top, x, y } = view.layout;
  if (x.size < 2 || y.size < 2) return;
  const sound = spec.spectrogram;
  const strip =
    sound &&
    h("canvas", {
      pixels: { values: bytesOf(sound), width: sound.width, top: 255 },
      style: at(x.place(0), 0, x.place(sound.share) - x.place(0), top - 4),
    });
  patch(element, [
    h("canvas.cells", { style: at(left, top, x.size, y.size) }),
    h("div.spectrogram", { style: at(left, 0, x.size, top - 3), hidden: !sound }, strip),
    h(
      "svg",
      { "aria-hidden": "true" },
      h("g", { transform: `translate(${left} ${top})` }, ...overlay(spec, view.layout)),
    ),
    h("div.tip", { owned: true, role: "status" }),
  ]);
  paintCells(/** @type {HTMLCanvasElement} */ (element.firstChild), spec, view.layout);
  showTip(element);
}

/** Undefined for a cell that is not there, or not computed yet. @type {(spec: Spec, cell: Cell) => number | undefined} */
function valueAt({ values, columns }, [row, column]) {
  const value =
    column >= 0 && column < columns.labels.length ? values[row * columns.labels.length + column] : undefined;
  return value === -Infinity ? undefined : value;
}

/** @param {Element} element */
function showTip(element) {
  const [spec, { layout, pointed, size }, tip] = [element.spec, viewOf(element), find(element, ".tip")];
  if (!spec || !layout || !tip) return;
  const value = pointed ? valueAt(spec, pointed) : undefined;
  tip.hidden = value === undefined;
  if (!pointed || value === undefined) return;
  const [row, column] = pointed;
  const number = Number.isNaN(value) ? (spec.masked_text ?? "–") : value.toFixed(3);
  tip.textContent = `${spec.rows.labels[row]}  |  ${spec.columns.labels[column]}:  ${number}`;
  const middle = layout.left + (layout.x.edges[column] + layout.x.edges[column + 1]) / 2;
  tip.style.left = `${clamp(middle - tip.offsetWidth / 2, 0, size.width - tip.offsetWidth)}px`;
  tip.style.top = `${layout.top + clamp(layout.y.edges[row], 0, layout.y.size) - 28}px`;
  light(element.closest(".s2s") ?? element, [tokenAt(spec.rows, row), tokenAt(spec.columns, column)]);
}

/** @param {HTMLElement} element */
function listenTo(element) {
  /** @type {number[] | null} */
  let start = null;
  let byKeyboard = false;
  /** @param {Cell | null} cell */
  const point = (cell) => {
    viewOf(element).pointed = cell;
    showTip(element);
  };
  /** @param {PointerEvent} event */
  const pixelOf = (event) => {
    const box = (element.firstElementChild ?? element).getBoundingClientRect();
    const scale = element.getBoundingClientRect().width / element.offsetWidth; // not 1 while it is presented
    return [(event.clientX - box.left) / scale, (event.clientY - box.top) / scale];
  };
  /** @type {(pixel: number[]) => Cell | null} */
  const cellAt = ([across, down]) => {
    const { layout } = viewOf(element);
    if (!layout || !element.spec || across < 0 || down < 0 || across >= layout.x.size || down >= layout.y.size)
      return null;
    const cell = /** @type {Cell} */ ([layout.y.cellAt(down), layout.x.cellAt(across)]);
    return valueAt(element.spec, cell) === undefined ? null : cell;
  };
  /** @param {Zoom | null} zoom */
  const zoomTo = (zoom) => {
    viewOf(element).zoom = zoom;
    draw(element);
  };

  element.addEventListener("pointermove", (event) => point(cellAt(pixelOf(event))));
  element.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && point(null)); // a tap's stays
  element.addEventListener("pointerdown", (event) => {
    [start, byKeyboard] = [pixelOf(event), false];
    point(cellAt(start));
  });
  element.addEventListener("pointerup", (event) => {
    const [from, to, { layout }] = [start, pixelOf(event), viewOf(element)];
    start = null;
    if (!from || !layout) return;
    const cell = cellAt(to);
    if (Math.hypot(to[0] - from[0], to[1] - from[1]) < DRAG) return cell && element.spec?.onCell?.(cell);
    /** @type {(scale: Scale, part: number) => number[]} */
    const span = (scale, part) => {
      const ends = Math.abs(to[part] - from[part]) < DRAG ? [0, scale.size] : [from[part], to[part]];
      return ends.sort((a, b) => a - b).map((pixel) => scale.share(clamp(pixel, 0, scale.size)));
    };
    const [x, y] = [span(layout.x, 0), span(layout.y, 1)];
    if (x[1] - x[0] > 0.002 && y[1] - y[0] > 0.002) zoomTo({ x, y });
  });
  element.addEventListener("dblclick", () => zoomTo(null));

  element.tabIndex = 0;
  element.addEventListener("focus", () => {
    byKeyboard = !start && element.matches(":focus-visible");
    if (byKeyboard) point(element.spec?.cell ?? [element.spec?.focus ?? 0, 0]);
  });
  element.addEventListener("blur", () => point(null));
  element.addEventListener("keydown", (event) => {
    const [spec, move] = [element.spec, MOVES[event.key]];
    const cell = viewOf(element).pointed ?? [0, 0];
    if (!spec || !byKeyboard || !(move || event.key === "Enter")) return;
    event.preventDefault();
    if (!move) return spec.onCell?.(cell);
    const next = /** @type {Cell} */ ([cell[0] + move[0], cell[1] + move[1]]);
    if (valueAt(spec, next) !== undefined) point(next);
  });
}

// Sizes come from here, before each paint. Asking an element for its own would lay the page out for every heatmap.
const resized = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    viewOf(target).size = contentRect;
    if (target.isConnected) draw(target);
    else resized.unobserve(target);
  }
});

/** @type {(element: HTMLElement, given: Spec | Heatmap) => void} */
widgets.heatmap = (element, given) => {
  const [spec, before] = ["values" in given ? given : specOf(given), element.spec];
  if (spec.subject !== before?.subject || spec.values.length !== before?.values.length) viewOf(element).zoom = null;
  element.spec = spec;
  if (spec !== before) draw(element);
};

onThemeChange(() => {
  for (const element of findAll(document, ".s2s div.heatmap")) draw(element);
});
