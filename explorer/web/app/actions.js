// What buttons and forms do. Those here act on the scene as it is; any other name is an action of the server's.

import { find, findAll } from "../core/dom.js";
import { valueAt } from "../core/store.js";
import { fill } from "../core/util.js";
import { linkFragment } from "./link.js";
import { createRecorder } from "./recorder.js";
import { remember } from "./storage.js";

/** @import { Store } from "../core/store.js" */
/** @import { Page } from "./page.js" */
/** @import { Traces } from "./trace.js" */

/** @param {HTMLFormElement} form */
function valuesIn(form) {
  const fields = /** @type {HTMLInputElement[]} */ (findAll(form, "input, textarea"));
  return fields.map((field) => (field.type === "checkbox" ? field.checked : field.value));
}

/** @type {(page: Page, traces: Traces) => void} */
export function addActions(page, traces) {
  const { store, root, messages, words } = page;
  const { scene } = store;
  /** @type {Set<string>} */
  const underWay = new Set();

  /** A form sends the values of its fields. A second press, while the first is under way, does nothing. @type {(name: string, args: unknown, control: HTMLElement | null) => Promise<void>} */
  async function send(name, args, control) {
    const values = control instanceof HTMLFormElement ? valuesIn(control) : args;
    const key = JSON.stringify([name, values]);
    if (underWay.has(key) || (control?.dataset.confirm && !confirm(control.dataset.confirm))) return;
    underWay.add(key);
    root.toggleAttribute("data-acting", true);
    let reply = await page.connection.ask(name, values);
    while (reply?.again) {
      messages.tell(reply.notice);
      await new Promise((resolve) => setTimeout(resolve, reply?.again));
      reply = await page.connection.ask(name, values);
    }
    underWay.delete(key);
    messages.tell(reply ? "" : words().lost, true);
    if (reply) page.apply({ ...reply, set: { ...reply.set, changes: scene.changes + 1 } });
    root.toggleAttribute("data-acting", underWay.size > 0);
  }

  /** @type {(action: string, files: File[], multiple?: boolean) => Promise<unknown>} */
  async function sendFiles(action, files, multiple = false) {
    const limit = page.setup.upload_megabytes;
    if (files.reduce((sum, file) => sum + file.size, 0) > limit * 2 ** 20)
      return messages.tell(fill(words().too_large, { limit }), true);
    messages.tell(words().uploading);
    const paths = await Promise.all(
      files.map(async (file) => (await page.gradio.upload(file).catch(() => null))?.path),
    );
    return paths.every(Boolean)
      ? send(action, multiple ? paths : paths[0], null)
      : messages.tell(words().upload_failed, true);
  }

  const recorder = createRecorder(page, sendFiles);
  store.otherAction = send;
  /** @type {Store["actions"]} */
  const actions = {
    record: recorder.start,
    stop_recording: recorder.stop,
    dismiss: () => messages.tell(""),
    toggle: (path) => store.set({ [path]: !valueAt(scene, path) }),
    // Someone who is typing an input does not want a finished run to take it away.
    type: (name, field) =>
      store.set({ [`drafts.${name}`]: field.value, ...(name === "source" && { "train.awaiting": null }) }),
    upload(action, input) {
      const files = [...input.files];
      input.value = "";
      if (files.length) sendFiles(action, files, input.multiple);
    },
    run({ source, also }) {
      const field = /** @type {HTMLInputElement | null} */ (root.querySelector("#source [draft]"));
      const text = source ?? field?.value;
      if (field?.given) field.given = { ...field.given, value: text }; // until the server's own comes
      if (document.activeElement?.closest("#source")) /** @type {HTMLElement} */ (document.activeElement).blur(); // the arrow keys now step
      store.set({ ...also, source: text, "drafts.source": null });
      if (traces.isFresh() && !traces.current()) traces.askAgain();
    },
    sidebar(name) {
      if (scene.sidebar !== name) store.set({ sidebar: name });
      else if (name === "share") store.set({ sidebar: scene.lesson ? "lessons" : null });
      else store.set({ sidebar: null, lesson: null });
    },
    next_language() {
      const codes = Object.keys(page.setup.words);
      store.set({
        language: remember("localStorage", "language", codes[(codes.indexOf(scene.language) + 1) % codes.length]),
      });
    },
    switch_head(to) {
      const [kind, layer, head] = scene.at.head;
      const others = scene.off.filter((other) => String(other) !== String(scene.at.head));
      const off = to === "off" ? [...others, scene.at.head] : others;
      if (head >= 0) store.set({ off, picks: [null, null], [`heads.${kind}`]: [layer, head] });
    },
    switch_task(_, picker) {
      const { task, preset, settings, data, other_tasks: others } = scene.train;
      const form = others[picker.value] ?? { preset, settings: {}, data: null };
      store.set({
        train: {
          ...scene.train,
          ...form,
          task: picker.value,
          other_tasks: { ...others, [task]: { preset, settings, data } },
        },
      });
    },
    step_through: ({ model, also }) => store.set({ ...(scene.model !== model && also), model, tab: "decode" }),
    copy_link(done) {
      /** @type {HTMLInputElement} */ (find(root, "#link")).select();
      if (document.execCommand("copy")) messages.tell(done); // navigator.clipboard is withheld over plain HTTP
    },
  };
  Object.assign(store.actions, actions);
}

/** Fills the fields whose text comes from the scene. @type {(page: Page, traces: Traces) => void} */
export function fillFields({ root, store: { scene }, setup }, traces) {
  for (const field of /** @type {HTMLInputElement[]} */ (findAll(root, "[draft], #link"))) {
    const text =
      field.id === "link"
        ? (field.dataset.base || location.origin + location.pathname) + linkFragment(scene, setup, traces.current())
        : (scene.drafts[field.given?.draft] ?? field.given?.value);
    if (field.value !== text) field.value = text;
  }
}
