// Saving a figure as PNG or SVG, and its numbers as CSV.

import { find, findAll, h, patch, targetOf, widgets } from "../core/dom.js";
import { download } from "../core/util.js";
import { palette } from "./colours.js";
import { csv, heatmapRows } from "./csv.js";

/** @import { Rows } from "./csv.js" */

const STYLES = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "font-size",
  "font-family",
  "font-weight",
  "text-anchor",
];
const NOT_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/**
 * The figures that save themselves.
 * @type {WeakMap<Element, { image: (format: string) => Promise<string>, rows: () => Rows }>}
 */
export const savers = new WeakMap();

/** @type {(text: string, type: string, name: string) => void} */
function downloadText(text, type, name) {
  const address = URL.createObjectURL(new Blob([text], { type }));
  download(address, name);
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** One SVG that needs no style sheet, with the canvases as images in it. @param {HTMLElement} element */
function asSvg(element) {
  const [frame, shown] = [element.getBoundingClientRect(), find(element, "svg")];
  const svg = /** @type {HTMLElement} */ (shown.cloneNode(true));
  const copies = findAll(svg, "*");
  findAll(shown, "*").forEach((original, index) => {
    const style = getComputedStyle(original);
    for (const name of STYLES) copies[index].setAttribute(name, style.getPropertyValue(name));
  });
  /** @param {Element} part */
  const placeOf = (part) => {
    const box = part.getBoundingClientRect();
    return { x: box.left - frame.left, y: box.top - frame.top, width: box.width, height: box.height };
  };
  const images = [...element.querySelectorAll("canvas")].map((canvas) => {
    const [window, image] = [placeOf(canvas.closest(".spectrogram") ?? canvas), placeOf(canvas)];
    const inside = { ...image, x: image.x - window.x, y: image.y - window.y };
    return h("svg", window, h("image", { ...inside, href: canvas.toDataURL(), preserveAspectRatio: "none" }));
  });
  const ground = document.createElementNS("http://www.w3.org/2000/svg", "g");
  patch(ground, [h("rect", { width: "100%", height: "100%", fill: `rgb(${palette().ground})` }), ...images]);
  svg.prepend(ground);
  svg.setAttribute("width", String(frame.width));
  svg.setAttribute("height", String(frame.height));
  return new XMLSerializer().serializeToString(svg).replace(NOT_XML, "\ufffd");
}

/** With a sentence under it, in lines that fit. @type {(svg: string, size: DOMRect, sentence: string) => string} */
function stamped(svg, { width, height }, sentence) {
  const lines = sentence.match(new RegExp(`.{1,${Math.floor(width / 8)}}(?= |$)|\\S+`, "g")) ?? [];
  const texts = lines.map((line, at) =>
    h("text", { x: 4, y: height + 14 * (at + 1), "font-size": 11, "font-family": "sans-serif" }, line.trim()),
  );
  const whole = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  patch(whole, [h("rect", { y: height, width: "100%", height: "100%", fill: "#fff3cd" }), ...texts]);
  const figure = whole.appendChild(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  for (const part of [whole, figure]) part.setAttribute("width", String(width));
  figure.setAttribute("height", String(height));
  whole.setAttribute("height", String(height + 14 * lines.length + 6));
  return new XMLSerializer().serializeToString(whole);
}

/** @param {string} svg */
async function asPng(svg) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width * 2, height: image.height * 2 });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

/** @type {(format: string, button: HTMLElement) => Promise<void>} */
export async function saveFigure(format, button) {
  const element = find(button.closest("figure") ?? button, ".heatmap, .plot, .lines");
  const [name, saver] = [`seq2seq-explorer.${format}`, savers.get(element)];
  closeMenus();
  // A figure that the user's own parts had a hand in says so, wherever it goes.
  const stamp = find(button.closest("#runs-panel") ?? document, "[data-stamp]")?.dataset.stamp;
  if (format === "csv") {
    const rows = element.spec ? heatmapRows(element.spec) : (saver?.rows() ?? []);
    return downloadText(csv(stamp ? [...rows, [stamp]] : rows), "text/csv", name);
  }
  if (saver && !stamp) return download(await saver.image(format), name);
  const drawn = saver ? decodeURIComponent((await saver.image("svg")).replace(/^.*?,/, "")) : asSvg(element);
  const svg = stamp ? stamped(drawn, element.getBoundingClientRect(), stamp) : drawn;
  if (format === "svg") downloadText(svg, "image/svg+xml", name);
  else download(await asPng(svg), name);
}

/** @param {Element | null} [except] */
function closeMenus(except) {
  for (const menu of findAll(document, ".saves[open]").filter((other) => other !== except)) {
    if (menu.contains(document.activeElement)) find(menu, "summary").focus();
    menu.removeAttribute("open");
  }
}
document.addEventListener("click", (event) => closeMenus(targetOf(event).closest?.(".saves")));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());

widgets.saves = (element, label) => {
  const buttons = ["png", "svg", "csv"].map((format) =>
    h("button.small", { act: "save", args: format }, format.toUpperCase()),
  );
  patch(element, [h("summary", { "aria-label": label, title: label }, "⤓"), h("div.menu", {}, ...buttons)]);
};
