// An exported page: the player, with its trace inside the file.

import { listenToControls } from "./core/controls.js";
import { find, h, patch } from "./core/dom.js";
import { createStore } from "./core/store.js";
import { explainTerms, setGlossary } from "./core/terms.js";
import { addFigureActions } from "./figures/save.js";
import { createPlayer } from "./player/player.js";

/** @import { Scene, TraceView } from "./payloads" */

const TABS = ["overview", "decode", "attention"];
/** @type {{ trace: TraceView, state: Partial<Scene>, glossary: Record<string, [string, string]> }} */
const { trace, state, glossary } = JSON.parse(find(document, "#trace").textContent ?? "");
const root = find(document, ".s2s");
const usual = { step: null, lane: 0, picks: [null, null], heads: {}, kind: "cross", cell: null };
const store = createStore(
  /** @type {Scene} */ ({ ...usual, ...state, tab: TABS.includes(state.tab ?? "") ? state.tab : TABS[0] }),
);

/** @param {string} name */
const tab = (name) =>
  h(
    "button",
    { role: "tab", set: { tab: name }, "aria-selected": String(store.scene.tab === name) },
    trace.text[`tab_${name}`],
  );

function frame() {
  const tabs = h("div", { role: "tablist" }, ...TABS.map(tab));
  patch(find(root, "header.top"), [h("h1", {}, document.title), tabs]);
}

document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
patch(root, [h("header.top"), h("div", { id: "player", owned: true })]);
listenToControls(root, store);
setGlossary(glossary);
explainTerms(root);
addFigureActions(store, () => trace.text);
frame();
store.subscribe(frame);
createPlayer(find(root, "#player"), store).show(trace);
store.set();
