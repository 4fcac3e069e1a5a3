// Starts the app's page.

import { listenToControls } from "../core/controls.js";
import { find, widgets } from "../core/dom.js";
import { explainTerms, setGlossary } from "../core/terms.js";
import "../figures/equation.js";
import { providePlots } from "../figures/plots.js";
import { addFigureActions } from "../figures/save.js";
import "../figures/wire.js";
import { addActions, fillFields } from "./actions.js";
import { followCode } from "./code.js";
import { followHistory } from "./history.js";
import { createPage, fileAddress } from "./page.js";
import { followPanels } from "./panels.js";
import { rememberProgress } from "./progress.js";
import { recall, remember } from "./storage.js";
import { followTrace } from "./trace.js";

/** @import { Setup } from "../payloads" */
/** @import { Gradio, Page } from "./page.js" */

const RETRY = 1000; // milliseconds

/** @type {(option: HTMLElement, given: [code: string, language: string]) => void} */
widgets.language = (option, [code, language]) => {
  option.textContent = new Intl.DisplayNames(language, { type: "language" }).of(code) ?? code;
};

/** Once it is open, the link leaves the address, so that a reload keeps what the visitor did next. @param {Page} page */
async function openLink(page) {
  while (location.hash.startsWith("#v=")) {
    const reply = await page.connection.ask("open_link", location.hash);
    if (!reply) await new Promise((resolve) => setTimeout(resolve, RETRY));
    if (!reply) continue;
    history.replaceState(history.state, "", location.pathname + location.search);
    page.apply(reply);
  }
}

/** @type {(root: HTMLElement, setup: Setup, gradio: Gradio) => Promise<void>} */
export async function start(root, setup, gradio) {
  const page = createPage(root, setup, gradio);
  const { store } = page;
  providePlots(fileAddress(setup.plotly));
  find(root, "#loading").textContent = page.words().loading;
  if (location.hash.startsWith("#v=")) await openLink(page);
  else if (recall("sessionStorage", "scene")) await page.connection.recover();

  store.subscribe(() => setGlossary(setup.glossary[store.scene.language]));
  explainTerms(root);
  addFigureActions(store, page.words);
  rememberProgress(store);
  const traces = followTrace(page);
  const refreshPanels = followPanels(page, traces);
  listenToControls(root, store);
  addActions(page, traces);
  followHistory(store, setup.shown);
  store.subscribe(() => {
    traces.refresh();
    refreshPanels();
    fillFields(page, traces);
    if (document.documentElement.lang !== store.scene.language) {
      document.documentElement.lang = store.scene.language; // even the same value would restyle the whole page
      page.messages.render();
    }
    remember("sessionStorage", "scene", store.scene);
  });
  window.addEventListener("hashchange", () => openLink(page));
  // Another window may have trained or deleted a model.
  document.addEventListener("visibilitychange", () => document.hidden || page.changed());
  store.set();
  followCode(page);
}
