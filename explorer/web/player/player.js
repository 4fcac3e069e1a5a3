// Draws a trace, and steps through it. Stepping never asks the server anything.

import { find, findAll, h, patch, targetOf } from "../core/dom.js";
import { clamp } from "../core/util.js";
import { saveFigure } from "../figures/save.js";
import { edit, setBeside, undo } from "./edits.js";
import { allHeads } from "./heads.js";
import { listenToKeys } from "./keys.js";
import { laneCard, settleLane } from "./lanes.js";
import { heatmapCard } from "./maps.js";
import { playSound } from "./sound.js";
import { attentionBar, transport } from "./transport.js";
import { KINDS, nameOf, placeOf, tableOf, viewOf } from "./view.js";

/** @import { Thumbnail, TraceView } from "../payloads" */
/** @import { Changes, Store } from "../core/store.js" */
/** @import { View } from "./view.js" */
/**
 * @typedef {object} Source Where the app's traces come from. An exported page has none.
 * @property {() => boolean} isCurrent false while another trace is on its way
 * @property {(view: View) => Record<string, Thumbnail> | undefined} complete fetches what a large trace left out
 */

const PLAY_MILLISECONDS = 1100;

/** @type {(element: HTMLElement, store: Store, source?: Source) => { show: (trace: TraceView | null) => void }} */
export function createPlayer(element, store, source) {
  const [{ scene }, live] = [store, Boolean(source)];
  /** @type {TraceView | null} */
  let trace = null;
  /** @type {string | undefined} */
  let hovered;
  let timer = 0;
  const current = () => (source?.isCurrent() === false ? null : trace);

  function render() {
    element.hidden = !trace || !["decode", "attention", "inside"].includes(scene.tab);
    const shown = current();
    if (!shown) return; // the scene's step may be meant for the trace that is on its way
    scene.step = clamp(scene.step ?? Math.ceil(shown.steps / 2), 1, shown.steps);
    scene.lane = shown.lanes.length > 1 ? scene.lane : 0;
    const views = shown.lanes.map((_, index) => viewOf(shown, scene, index));
    const view = views[scene.lane];
    scene.at = placeOf(scene, view);
    Object.assign(element.dataset, { step: scene.step, steps: shown.steps });
    if (element.hidden) return pause();
    const [decoding, thumbnails] = [scene.tab === "decode", source?.complete(view)];
    const maps = () => KINDS.map((kind) => heatmapCard(view, kind, scene.at.heads[kind], live));
    patch(element, [
      transport(scene, view, Boolean(timer)),
      h("div.notes", {}, ...shown.notes),
      h("div.lanes", { hidden: !decoding }, ...views.map((each) => decoding && laneCard(scene, each, live))),
      attentionBar(scene, shown),
      decoding && h(`div.maps.${shown.sound ? "sound" : ""}`, {}, ...maps()),
      scene.tab === "attention" && allHeads(store, view, { live, hovered, thumbnails }),
    ]);
    for (const [index, lane] of findAll(element, ".lane").entries()) settleLane(lane, views[index]);
    element.getBoundingClientRect(); // lays the page out during the wait for the next frame, instead of after it
  }

  /** @param {number} step */
  const go = (step) => store.set({ step: clamp(step, 1, current()?.steps ?? Infinity), picks: [null, null] });

  function pause() {
    clearInterval(timer);
    timer = 0;
  }

  function play() {
    const [step, steps] = [scene.step ?? 1, trace?.steps ?? 1];
    if (timer) {
      pause();
      return render();
    }
    timer = setInterval(() => {
      if ((scene.step ?? 1) + 1 >= steps) pause();
      go((scene.step ?? 1) + 1);
    }, PLAY_MILLISECONDS);
    go(step < steps ? step : 1);
  }

  /** What is done to a picture that is about to go would land on another. @type {(index: number, changes: (view: View) => Changes) => void} */
  function change(index, changes) {
    const shown = current();
    if (shown) store.set(changes(viewOf(shown, scene, index)));
  }

  /** @type {(by: number) => (shift: boolean) => void} */
  const move = (by) => (shift) => {
    if (!shift) return go((scene.step ?? 1) + by);
    change(scene.lane, ({ frameIndex: frame, hypothesisIndex: hypothesis, slot, slots }) => ({
      [`picks.${scene.lane}`]: { frame, hypothesis, slot: clamp(slot + by, 0, slots.length - 1) },
    }));
  };

  /** @type {Store["actions"]} */
  const actions = {
    go,
    play,
    save: saveFigure,
    edit: ([index, token]) => change(index, (view) => edit(scene, view, token)),
    set_beside: ([index, choice]) => change(index, () => setBeside(scene, index, choice)),
    undo: (index) => store.set(undo(scene, index)),
    typed(index, form) {
      const text = form.elements[0].value;
      if (!current() || !text.trim()) return;
      form.reset();
      find(form.closest(".lane"), '.slot[aria-pressed="true"]').focus(); // the arrow keys step again
      actions.edit([index, text], form);
    },
    listen: () => trace?.sound && playSound(trace.sound),
    hear() {
      const shown = current();
      if (!shown?.sound) return;
      const view = viewOf(shown, scene, scene.lane);
      const span = tableOf(view, nameOf("cross", scene.at.heads.cross))?.spans?.[view.slots[view.slot].row];
      if (span) playSound(shown.sound, span);
    },
  };
  Object.assign(store.actions, actions);
  listenToKeys(element, {
    ArrowLeft: move(-1),
    ArrowRight: move(1),
    " ": play,
    Home: () => go(1),
    End: () => go(9999),
  });

  /** @param {string | undefined} head */
  function hover(head) {
    if (head === hovered) return;
    hovered = head;
    render();
  }
  element.addEventListener("pointerover", (event) => {
    const thumbnail = event.pointerType === "mouse" ? targetOf(event).closest("[data-head]") : null;
    hover(thumbnail?.getAttribute("data-head") ?? undefined);
  });
  element.addEventListener("pointerleave", () => hover(undefined));
  window.addEventListener("resize", render);
  store.subscribe(render);
  return {
    show(given) {
      pause();
      trace = given;
    },
  };
}
