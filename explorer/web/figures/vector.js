// Copies a part of the page into SVG shapes and text, as the browser has laid it out.

import { h } from "../core/dom.js";
import { cellShapes, pixelShapes } from "./cells.js";

/** @import { Attributes, PageNode } from "../payloads" */
/** @import { Child } from "../core/dom.js" */

const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "opacity"];
const TYPE = ["font-size", "font-family", "font-weight", "font-style", "text-anchor", "paint-order", "text-decoration"];
const GEOMETRY = /^(d|[cr]?[xy]|[xy][12]|r|d[xy]|width|height|transform|viewBox|points|id|clip-path)$/;

const swatch = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
/** @type {Map<string, string>} */
const plainColours = new Map();

/** As #rrggbb, since slide programs know no later notation. @param {string} colour */
function plain(colour) {
  if (!swatch || !/^(rgb|color|ok)/.test(colour)) return colour;
  if (!plainColours.has(colour)) {
    swatch.clearRect(0, 0, 1, 1);
    swatch.fillStyle = colour;
    swatch.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = swatch.getImageData(0, 0, 1, 1).data;
    plainColours.set(
      colour,
      alpha ? `#${((1 << 24) | (red << 16) | (green << 8) | blue).toString(16).slice(1)}` : "none",
    );
  }
  return plainColours.get(colour) ?? colour;
}

/** @type {(style: CSSStyleDeclaration, names: string[]) => Attributes} */
const painted = (style, names) =>
  Object.fromEntries(names.map((name) => [name, plain(style.getPropertyValue(name)).replace(/^(\S+) solid .*/, "$1")]));

/** With its styles as attributes. @type {(element: Element) => Child} */
function copied(element) {
  const style = getComputedStyle(element);
  if (style.display === "none" && element.localName !== "defs" && !element.closest("defs")) return false;
  const geometry = [...element.attributes]
    .filter(({ name }) => GEOMETRY.test(name))
    .map(({ name, value }) => [name, value]);
  const isText = ["text", "tspan"].includes(element.localName);
  const looks = painted(style, isText ? [...PAINT, ...TYPE] : element.children.length ? ["opacity"] : PAINT);
  if (isText && looks["paint-order"].startsWith("stroke")) looks.stroke = "none"; // not every program can draw a halo
  const children = [...element.childNodes].map((child) =>
    child instanceof Element ? copied(child) : child.textContent,
  );
  return h(element.localName, { ...Object.fromEntries(geometry), ...looks }, ...children);
}

/** @type {(text: string, box: { left: number, top: number, height: number }, style: CSSStyleDeclaration) => PageNode} */
export function written(text, { left, top, height }, style) {
  const y = top + height / 2 + 0.35 * Number.parseFloat(style.fontSize);
  const type = painted(style, ["font-size", "font-family", "font-weight", "font-style"]);
  const decoration = style.textDecorationLine === "line-through" ? "line-through" : null;
  return h(
    "text",
    { x: left.toFixed(1), y: y.toFixed(1), fill: plain(style.color), "text-decoration": decoration, ...type },
    text,
  );
}

/** One `text` for each line that the browser made of it. @type {(node: Text, style: CSSStyleDeclaration) => PageNode[]} */
function lines(node, style) {
  const range = document.createRange();
  /** @type {{ box: DOMRect, text: string }[]} */
  const found = [];
  for (const { 0: letter, index } of node.data.matchAll(/./gsu)) {
    range.setStart(node, index);
    range.setEnd(node, index + letter.length);
    const [box, last] = [[...range.getClientRects()].pop(), found[found.length - 1]];
    if (box && last && box.top < last.box.bottom - box.height / 2) last.text += letter;
    else if (box) found.push({ box, text: letter });
  }
  return found.filter(({ text }) => text.trim()).map(({ text, box }) => written(text, box, style));
}

/** Its background and its border. @type {(box: DOMRect, style: CSSStyleDeclaration) => Child[]} */
function boxOf({ left, top, width, height, bottom }, style) {
  const [above, under] = [style.borderTopWidth, style.borderBottomWidth].map(Number.parseFloat);
  const inset = /^(.*) 0px 0px 0px (\d)px inset$/.exec(style.boxShadow);
  const stroke = inset ? plain(inset[1]) : above && under ? plain(style.borderBottomColor) : "none";
  const [fill, rx] = [plain(style.backgroundColor), Number.parseFloat(style.borderTopLeftRadius)];
  const dashes = style.borderBottomStyle === "dashed" ? "3 3" : null;
  return [
    (fill !== "none" || stroke !== "none") &&
      h("rect", {
        x: left,
        y: top,
        width,
        height,
        rx,
        fill,
        stroke,
        "stroke-width": inset?.[2] ?? 1,
        "stroke-dasharray": dashes,
      }),
    !above && under > 0 && h("path", { d: `M${left} ${bottom}h${width}`, stroke: plain(style.borderBottomColor) }),
  ];
}

/** In the coordinates of the window. `numbers` prints each cell's value. @type {(element: Element, numbers: boolean) => Child[]} */
export function traced(element, numbers) {
  const [style, box] = [getComputedStyle(element), element.getBoundingClientRect()];
  if (style.display === "none" || style.visibility === "hidden") return [];
  if (element instanceof SVGElement) {
    const drawn = [...element.children].map(copied);
    return [h("g", { transform: `translate(${box.left} ${box.top})` }, ...drawn)];
  }
  if (element instanceof HTMLCanvasElement)
    return element.matches(".cells") ? cellShapes(element, numbers) : pixelShapes(element);
  if (element instanceof HTMLSelectElement || element instanceof HTMLInputElement) {
    const text =
      element instanceof HTMLSelectElement ? element.selectedOptions[0]?.text : element.value || element.placeholder;
    return [written(text ?? "", { left: box.left + 5, top: box.top, height: box.height }, style)];
  }
  /** What the style sheet adds, such as ✓. @type {(part: string, left: number) => Child} */
  const added = (part, left) => {
    const text = /^"\s*(\S)\s*"$/u.exec(getComputedStyle(element, part).content)?.[1];
    return text && written(text, { left, top: box.top, height: box.height }, style);
  };
  const inside = [...element.childNodes].flatMap((child) =>
    child instanceof Element ? traced(child, numbers) : child instanceof Text ? lines(child, style) : [],
  );
  return [...boxOf(box, style), ...inside, added("::before", box.left + 3), added("::after", box.right - 16)];
}
