// The browser's Back and Forward move between tabs and between the steps of a lesson.

import { keyOf, valueAt } from "../core/store.js";

/** @import { Changes, Store } from "../core/store.js" */

const LESSON = ["lesson", "lesson_step"];

/** @type {(store: Store, shown: string[]) => void} */
export function followHistory(store, shown) {
  const { scene } = store;
  const placeNow = () => keyOf(scene, ["tab", ...LESSON]);
  const kept = [...shown, "clip", "sidebar", "answer", "undo"];
  const entryNow = () => ({
    explorer: structuredClone(Object.fromEntries(kept.map((path) => [path, valueAt(scene, path)]))),
  });
  let [place, entry] = [placeNow(), entryNow()];

  store.subscribe(() => {
    if (place !== placeNow()) {
      history.replaceState(entry, ""); // as the user left it
      history.pushState(entryNow(), "");
    }
    [place, entry] = [placeNow(), entryNow()];
  });
  window.addEventListener("popstate", (event) => {
    /** @type {Changes | undefined} */
    const earlier = event.state?.explorer;
    if (!earlier) return;
    place = JSON.stringify(["tab", ...LESSON].map((path) => earlier[path]));
    const sameStep = LESSON.every((path) => earlier[path] === valueAt(scene, path));
    store.set(sameStep ? { tab: earlier.tab } : earlier);
  });
}
