// An exported page: the player, with its trace inside the file.

import { listenToControls } from "./core/controls.js";
import { find, h, patch } from "./core/dom.js";
import { createStore } from "./core/store.js";
import { createPlayer } from "./player/player.js";

/** @import { Scene, TraceView } from "./payloads" */

/** @type {{ trace: TraceView, state: Partial<Scene> }} */
const { trace, state } = JSON.parse(find(document, "#trace").textContent ?? "");
const root = find(document, ".s2s");
const usual = { step: null, lane: 0, picks: [null, null], heads: {}, kind: "cross", cell: null };
const store = createStore(
  /** @type {Scene} */ ({ ...usual, ...state, tab: state.tab === "attention" ? "attention" : "decode" }),
);

/** @param {string} name */
const tab = (name) =>
  h(
    "button",
    { role: "tab", set: { tab: name }, "aria-selected": String(store.scene.tab === name) },
    trace.text[`tab_${name}`],
  );

function frame() {
  const tabs = h("div", { role: "tablist" }, tab("decode"), tab("attention"));
  patch(root, [h("header.top", {}, h("h1", {}, document.title), tabs), h("div", { id: "player", owned: true })]);
}

document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
listenToControls(root, store);
frame();
store.subscribe(frame);
createPlayer(find(root, "#player"), store).show(trace);
store.set();
