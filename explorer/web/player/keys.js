// The player's keys. They work anywhere in the page, except where the element in focus has its own use for them.

import { targetOf } from "../core/dom.js";

const TAKES_ALL_KEYS = "textarea, select, pre, .scrolls, input:not([type=range], [type=checkbox], [type=file])";

/**
 * @param {HTMLElement} player
 * @param {Record<string, (shift: boolean) => void>} keys
 */
export function listenToKeys(player, keys) {
  let byMouse = false; // after a click the space bar plays; after the Tab key it presses the button in focus
  document.addEventListener("pointerdown", () => {
    byMouse = true;
  });
  document.addEventListener("change", (event) => {
    if (byMouse && targetOf(event).localName === "select") targetOf(event).blur(); // so that the arrow keys step again
  });
  document.addEventListener("keydown", (event) => {
    /** @param {string} selector */
    const focused = (selector) => targetOf(event).matches?.(selector);
    if (event.key === "Tab" || focused("select")) byMouse = false;
    if (!(event.key in keys) || player.hidden || event.defaultPrevented || focused(TAKES_ALL_KEYS)) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!byMouse && focused(event.key === " " ? "button, summary, input" : "[type=range]")) return;
    event.preventDefault();
    keys[event.key](event.shiftKey);
  });
}
