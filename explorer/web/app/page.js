// What the parts of the app share: the scene, the server, the messages and the words.

import { find, patch } from "../core/dom.js";
import { createStore } from "../core/store.js";
import { download } from "../core/util.js";
import { createConnection } from "./connection.js";
import { createMessages } from "./messages.js";
import { recall, remember } from "./storage.js";

/** @import { Reply, Scene, Setup } from "../payloads" */
/**
 * @typedef {object} Gradio What Gradio gives the page.
 * @property {{ ask: (request: object) => Promise<Reply | undefined> }} server
 * @property {(name: string, data: object) => void} trigger sends a real Gradio event
 * @property {(file: File) => Promise<{ path: string }>} upload
 */
/** @typedef {ReturnType<typeof createPage>} Page */

/** @param {string} path of a file that Gradio serves */
export function fileAddress(path) {
  const parts = path.split(/[\\/]/).map(encodeURIComponent);
  return `${window.gradio_config.root.replace(/\/$/, "")}/gradio_api/file=${parts.join("/")}`;
}

function newSecret() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16).padStart(8, "0")).join("");
}

/** From before a reload, unless a later version of the app has other fields. @type {(setup: Setup) => Scene} */
function firstScene({ scene, words }) {
  const saved = recall("sessionStorage", "scene");
  const fits = saved && Object.keys(saved).join() === Object.keys(scene).join();
  const wanted = [recall("localStorage", "language"), ...navigator.languages.map((code) => code.split("-")[0])];
  return { ...structuredClone(fits ? saved : scene), language: wanted.find((code) => code in words) ?? scene.language };
}

/**
 * @param {HTMLElement} root
 * @param {Setup} setup
 * @param {Gradio} gradio
 */
export function createPage(root, setup, gradio) {
  patch(root, setup.layout);
  const visitor = recall("localStorage", "visitor") ?? remember("localStorage", "visitor", newSecret());
  const store = createStore(firstScene(setup));
  const { scene } = store;
  const words = () => setup.words[scene.language];
  const messages = createMessages(root, find(root, "#messages"), words);
  const speaker = new Audio();
  let connections = 0;

  /** @type {(name: string, args: unknown) => Promise<Reply | undefined>} */
  const send = (name, args) =>
    gradio.server.ask({ name, visitor, args, scene: { ...scene, undo: [[], []], drafts: {} } });
  const connection = createConnection(send, setup.start, {
    onLost: () => messages.set({ lost: true }),
    onBack(checked) {
      connections += 1;
      messages.set({ lost: false });
      apply(checked.error ? { ...checked, error: "", set: { ...setup.scene, language: scene.language } } : checked);
    },
  });

  /** @param {Reply} reply */
  function apply(reply) {
    if (reply.error || reply.notice) messages.tell(reply.error || reply.notice, Boolean(reply.error));
    if (reply.download) download(fileAddress(reply.download), reply.download.split(/[\\/]/).pop() ?? "");
    if (reply.play) Object.assign(speaker, { src: reply.play }).play();
    store.set(reply.set);
    if (reply.reveal) reveal(root, reply.reveal);
  }

  return {
    root,
    setup,
    gradio,
    store,
    words,
    messages,
    connection,
    apply,
    /** Goes up each time that the server comes back, when all that it told may be out of date. */
    connections: () => connections,
    changed: () => store.set({ changes: scene.changes + 1 }),
  };
}

/** Scrolls something into view, once the page has stopped waiting. @type {(root: HTMLElement, selector: string) => void} */
export function reveal(root, selector) {
  setTimeout(() => {
    if (root.querySelector('[aria-busy="true"]')) return reveal(root, selector);
    const target = root.querySelector(selector);
    const { top = 0, height = 0 } = target?.getBoundingClientRect() ?? {};
    if (height > innerHeight * 0.6 && top > 0 && top < innerHeight / 2) return; // tall, and its beginning is in view
    target?.scrollIntoView({ behavior: "smooth", block: "nearest" });
  }, 400);
}
