// The two buttons in a panel's corner: present it, and save it as SVG or PNG, or its numbers as CSV.

import { find, findAll, h, patch, targetOf, widgets } from "../core/dom.js";
import { download } from "../core/util.js";
import { csv, heatmapRows } from "./csv.js";
import { present } from "./present.js";
import { asSlide, headings } from "./slide.js";

/** @import { Store } from "../core/store.js" */
/** @import { Rows } from "./csv.js" */

const PANEL = "figure, .lane, [data-title]";
const LARGEST_PNG = 16_000_000; // pixels; a phone's canvas holds no more

/** The figures that know their own numbers. @type {WeakMap<Element, () => Rows>} */
export const rowsOf = new WeakMap();
/** @type {() => Record<string, string>} */
let words = () => ({});

/** @type {(blob: Blob, name: string) => void} */
function downloadBlob(blob, name) {
  const address = URL.createObjectURL(blob);
  download(address, name);
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** @type {(svg: string) => Promise<Blob>} */
async function asPng(svg) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const scale = Math.min(3, Math.sqrt(LARGEST_PNG / image.width / image.height));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: image.width * scale,
    height: image.height * scale,
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob((blob) => blob && resolve(blob)));
}

/** @param {HTMLElement} panel */
function fileName(panel) {
  const [title, ...about] = headings(panel);
  const parts = [title, ...about.slice(panel.querySelector(".picture") ? 1 : 0)].join(" ").toLowerCase();
  return [...(parts.match(/[\p{L}\p{N}]+/gu) ?? ["figure"]).join("-")].slice(0, 80).join("");
}

/** @type {(button: HTMLElement) => HTMLElement} */
const panelOf = (button) => button.closest(PANEL) ?? button;

/** @type {(format: string, button: HTMLElement) => Promise<void>} */
async function save(format, button) {
  const panel = panelOf(button);
  const name = `${fileName(panel)}.${format}`;
  const numbers = Boolean(button.parentElement?.querySelector(":checked"));
  closeMenus();
  // A figure that the user's own parts had a hand in says so, wherever it goes.
  const stamp = find(button.closest("#runs-panel") ?? document, "[data-stamp]")?.dataset.stamp;
  if (format === "csv") {
    const element = find(panel, ".heatmap, .plot, .lines");
    const rows = element.spec ? heatmapRows(element.spec) : (rowsOf.get(element)?.() ?? []);
    return downloadBlob(new Blob([csv(stamp ? [...rows, [stamp]] : rows)], { type: "text/csv" }), name);
  }
  const svg = asSlide(panel, numbers, stamp);
  downloadBlob(format === "svg" ? new Blob([svg], { type: "image/svg+xml" }) : await asPng(svg), name);
}

/** @param {Element | null} [except] */
function closeMenus(except) {
  for (const menu of findAll(document, ".saves details[open]").filter((other) => other !== except)) {
    if (menu.contains(document.activeElement)) find(menu, "summary").focus();
    menu.removeAttribute("open");
  }
}
document.addEventListener("click", (event) => closeMenus(targetOf(event).closest?.("details")));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());

/** @type {(element: HTMLElement, holds: "cells" | "curves" | "drawing") => void} */
widgets.saves = (element, holds) => {
  const formats = holds === "drawing" ? ["png", "svg"] : ["png", "svg", "csv"];
  const buttons = formats.map((format) => h("button.small", { act: "save", args: format }, format.toUpperCase()));
  const numbers = holds === "cells" && h("label", {}, h("input", { type: "checkbox" }), words().with_numbers);
  /** @param {string} label */
  const named = (label) => ({ "aria-label": label, title: label });
  patch(element, [
    h("details", {}, h("summary", named(words().save), "⤓"), h("div.menu", {}, numbers, ...buttons)),
    h("button.present", { act: "present", ...named(words().present) }),
  ]);
};

/** @type {(store: Store, wordsNow: () => Record<string, string>) => void} */
export function addFigureActions(store, wordsNow) {
  words = wordsNow;
  /** @type {Store["actions"]} */
  const actions = { save, present: (_, button) => present(panelOf(button)) };
  Object.assign(store.actions, actions);
  let { tab } = store.scene;
  store.subscribe(() => {
    if (tab !== store.scene.tab) present();
    tab = store.scene.tab;
  });
}
