// The strip of messages. Those about a state last as long as the state; any other goes when the user does something else.

import { h, patch, targetOf } from "../core/dom.js";

/** @typedef {{ text: string, error?: boolean }} Note */
/** @typedef {ReturnType<typeof createMessages>} Messages */

/**
 * @param {HTMLElement} root
 * @param {HTMLElement} element
 * @param {() => Record<string, string>} words
 */
export function createMessages(root, element, words) {
  const states = { lost: false, recording: false, trace: /** @type {Note | null} */ (null) };
  /** @type {Note | null} */
  let passing = null;
  /** The one that was there when the user's present gesture began. @type {Note | null} */
  let seen = null;

  function render() {
    const { lost, recording, trace } = states;
    /** @type {(note: Note, ...more: import("../core/dom.js").Child[]) => import("../payloads").PageNode} */
    const line = ({ text, error }, ...more) =>
      h(error ? "p.note.error" : "p.note.mild", {}, h("span.grows", {}, text), ...more);
    const stop = h("button.primary", { act: "stop_recording", "data-recording": true }, words().stop_recording);
    patch(element, [
      recording && line({ text: words().recording }, stop),
      lost && line({ text: words().no_server, error: true }),
      trace && line(trace),
      passing && line(passing, h("button.small", { act: "dismiss", "aria-label": words().dismiss }, "✕")),
    ]);
  }

  /** @type {(text: string, error?: boolean) => void} */
  function tell(text, error = false) {
    passing = text ? { text, error } : null;
    render();
  }

  // Not on the press itself: the page would move under the pointer before the click.
  const begin = () => {
    seen = passing;
  };
  /** @param {Event} event */
  const end = (event) => passing && passing === seen && !element.contains(targetOf(event)) && tell("");
  for (const name of ["pointerdown", "keydown"]) document.addEventListener(name, begin, true);
  for (const name of ["click", "keyup"]) document.addEventListener(name, end, true);
  root.addEventListener("change", (event) => !element.contains(targetOf(event)) && passing && tell(""), true);

  return {
    tell,
    render,
    /** @param {Partial<typeof states>} changes */
    set(changes) {
      Object.assign(states, changes);
      render();
    },
  };
}
