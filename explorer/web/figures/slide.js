// A panel as a figure that stands by itself: with its title, what it is of, and its axes and colour scale.

import { find, findAll, h, patch } from "../core/dom.js";
import { range } from "../core/util.js";
import { colours, hex } from "./colours.js";
import { widthOf } from "./layout.js";
import { traced } from "./vector.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Spec } from "./layout.js" */

const [EDGE, LINE, NARROWEST] = [16, 19, 430];
const NOT_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** The title, then what the panel and those around it say of themselves. @type {(panel: HTMLElement) => string[]} */
export function headings(panel) {
  const about = [];
  for (let part = panel.closest("[data-about]"); part; part = part.parentElement?.closest("[data-about]") ?? null) {
    about.push(part.getAttribute("data-about") ?? "");
  }
  return [...new Set([panel.dataset.title ?? find(panel, "h2, h3")?.textContent ?? "", ...about])].filter(Boolean);
}

/** @type {(text: string, room: number) => string[]} */
function wrapped(text, room) {
  const lines = [""];
  for (const word of text.match(/[\u2e80-\uffff]|[^\s\u2e80-\uffff]{1,40}\s*/gu) ?? []) {
    if (widthOf(lines[lines.length - 1] + word) > room) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines;
}

/** @type {(spec: Spec, y: number) => Child[]} */
function colourScale({ top, bottom, values, masked_text: masked }, y) {
  const low = bottom ?? (values.some((value) => value < 0 && value > -Infinity) ? -top : 0);
  const shades = colours([...range(40).map((at) => low + ((top - low) * at) / 39), NaN], top, bottom);
  const [from, to] = [low, top].map((value) => String(Number(value.toPrecision(3))));
  const left = EDGE + widthOf(from) + 6;
  /** @type {(at: number, x: number, width: number) => Child} */
  const shade = (at, x, width) => h("rect", { x, y: y - 11, width, height: 12, fill: hex(shades[at]) });
  const hidden = values.some(Number.isNaN) && masked;
  return [
    h("text", { x: EDGE, y }, from),
    ...range(40).map((at) => shade(at, left + 3 * at, 3.4)),
    h("text", { x: left + 126, y }, to),
    hidden && shade(40, left + 180, 12),
    hidden && h("text", { x: left + 197, y }, hidden),
  ];
}

/** While `data-saving` is set, the style sheet hides controls and selection marks, and unrolls what scrolls. @type {(panel: HTMLElement, numbers: boolean) => { shapes: Child[], box: DOMRect }} */
function capture(panel, numbers) {
  const scrolled = findAll(panel, ".slots, .tree, .scrolls").map(
    (part) => /** @type {const} */ ([part, part.scrollLeft]),
  );
  const beyond = Math.max(0, ...scrolled.map(([part]) => part.scrollWidth - part.clientWidth));
  const [style, pageScroll] = [panel.style.cssText, scrollY];
  panel.style.cssText += `;flex:none;max-width:none;min-height:${panel.querySelector(".picture") ? panel.offsetHeight : 0}px;width:${panel.offsetWidth + beyond}px`;
  panel.toggleAttribute("data-saving", true);
  const found = {
    shapes: [...panel.children].flatMap((part) => traced(part, numbers)),
    box: panel.getBoundingClientRect(),
  };
  panel.toggleAttribute("data-saving", false);
  panel.style.cssText = style;
  for (const [part, left] of scrolled) part.scrollLeft = left;
  scrollTo(scrollX, pageScroll);
  return found;
}

/** @type {(panel: HTMLElement, numbers: boolean, stamp?: string) => string} */
export function asSlide(panel, numbers, stamp) {
  const [{ shapes, box }, style] = [capture(panel, numbers), getComputedStyle(panel)];
  const width = Math.ceil(Math.max(box.width, NARROWEST)) + 2 * EDGE;
  const [title, ...about] = headings(panel);
  const titles = wrapped(title, (width - 2 * EDGE) * 0.72);
  const above = [...titles, ...about.flatMap((line) => wrapped(line, width - 2 * EDGE))];
  const [drawing, ...others] = findAll(panel, ".heatmap, .lines");
  const spec = others.length ? undefined : drawing?.spec;
  const below = [
    ...(spec?.axes && drawing.matches(".heatmap") ? spec.axes : []),
    ...wrapped(stamp ?? "", width - 2 * EDGE),
  ].filter(Boolean);
  const [top, scaled] = [EDGE + LINE * above.length + 6, spec && drawing.matches(".heatmap")];
  const foot = top + box.height;
  const height = Math.ceil(foot + LINE * (below.length + Number(Boolean(scaled))) + EDGE);
  const holder = document.createElement("div");
  const type = { "font-family": "sans-serif", "font-size": 13, fill: style.getPropertyValue("--ink").trim() };
  patch(holder, [
    h(
      "svg",
      { width, height, viewBox: `0 0 ${width} ${height}`, style: "white-space:pre", ...type },
      h("rect", { width, height, fill: style.getPropertyValue("--card").trim() }),
      ...above.map((line, at) =>
        h(
          "text",
          { x: EDGE, y: EDGE + LINE * at + 10, ...(at < titles.length && { "font-size": 17, "font-weight": 700 }) },
          line,
        ),
      ),
      h("g", { transform: `translate(${EDGE - box.left} ${top - box.top})` }, ...shapes),
      ...below.map((line, at) => h("text", { x: EDGE, y: foot + LINE * (at + 1) - 4 }, line)),
      ...(spec && scaled ? colourScale(spec, foot + LINE * (below.length + 1)) : []),
    ),
  ]);
  return new XMLSerializer().serializeToString(holder.children[0]).replace(NOT_XML, "\ufffd");
}
