// Presentation mode: one panel fills the window, in large type. The keys still step.

import { findAll } from "../core/dom.js";
import { clamp } from "../core/util.js";

/** So large a panel is laid out, before it is scaled up to the window. */
const [WIDTH, HEIGHT] = [900, 500];
const [PICTURE_WIDTH, PICTURE_HEIGHT] = [1120, 620];

function fit() {
  for (const panel of findAll(document, "[data-presented]")) {
    const [width, height] = panel.querySelector(".picture") ? [PICTURE_WIDTH, PICTURE_HEIGHT] : [WIDTH, HEIGHT];
    const scale = clamp(Math.min(innerWidth / width, innerHeight / height), 1, 4);
    /** @type {HTMLElement | null} */ (panel.closest(".s2s"))?.style.setProperty("--presented", scale.toFixed(3));
  }
}

/** With no panel, or the one that is presented, it ends. @param {HTMLElement} [panel] */
export function present(panel) {
  const [before] = findAll(document, "[data-presented]");
  before?.removeAttribute("data-presented");
  if (panel !== before) panel?.setAttribute("data-presented", "");
  fit();
  if (panel || before) window.dispatchEvent(new Event("resize"));
}

window.addEventListener("resize", fit);
window.addEventListener("popstate", () => present());
document.addEventListener("keydown", (event) => event.key === "Escape" && present());
