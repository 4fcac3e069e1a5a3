// The browser remembers how far the visitor has come in each lesson.

import { recall, remember } from "./storage.js";

/** @import { Store } from "../core/store.js" */

/** @param {Store} store */
export function rememberProgress({ scene, subscribe }) {
  scene.progress = recall("localStorage", "progress") ?? {};
  subscribe(() => {
    if (!scene.lesson || (scene.progress[scene.lesson] ?? -1) >= scene.lesson_step) return;
    const reached = { ...scene.progress, ...recall("localStorage", "progress"), [scene.lesson]: scene.lesson_step };
    scene.progress = remember("localStorage", "progress", reached);
  });
}
