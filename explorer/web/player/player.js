// Draws a trace, and steps through it. Stepping never asks the server anything.

import { find, findAll, h, patch, targetOf } from "../core/dom.js";
import { clamp } from "../core/util.js";
import { bySlots, overview, placeIn } from "../overview/overview.js";
import { edit, setBeside, undo } from "./edits.js";
import { allHeads } from "./heads.js";
import { listenToKeys } from "./keys.js";
import { laneCard, settleLane } from "./lanes.js";
import { heatmapCard } from "./maps.js";
import { createPlayback } from "./playback.js";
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

const PASS_MILLISECONDS = 1100;
/** In the Overview, as long as `overview.css` animates. The encoder is shown before the first pass. */
const [PICTURE_MILLISECONDS, ENCODER_MILLISECONDS] = [3000, 1700];

/** @type {(element: HTMLElement, store: Store, source?: Source) => { show: (trace: TraceView | null) => void }} */
export function createPlayer(element, store, source) {
  const [{ scene }, live] = [store, Boolean(source)];
  /** @type {TraceView | null} */
  let trace = null;
  /** @type {string | undefined} */
  let hovered;
  /** The token that is pointed at in the Overview, as in `slot:2`. @type {string | undefined} */
  let followed;
  let size = { width: 0, height: 0 };
  const current = () => (source?.isCurrent() === false ? null : trace);
  const pictured = () => scene.tab === "overview";
  const playback = createPlayback();

  /** @type {(shown: TraceView) => View[]} */
  function viewsOf(shown) {
    const views = shown.lanes.map((_, index) => viewOf(shown, scene, index));
    const [view, [what, at]] = [views[scene.lane], (followed ?? "").split(":")];
    if (pictured() && what === "slot") view.slot = Math.min(Number(at), view.slots.length - 1);
    return views;
  }

  /** @param {View} view */
  function drawOverview(view) {
    const [what, at] = (followed ?? "").split(":");
    const pointed = what === "source" && Number(at) < view.trace.keys.labels.length ? Number(at) : undefined;
    source?.complete(view);
    patch(element, overview(scene, view, { size, live, playing: playback.isPlaying(), source: pointed }));
    const picture = find(element, "#overview");
    if (picture.clientWidth === size.width && picture.clientHeight === size.height) return;
    size = { width: picture.clientWidth, height: picture.clientHeight };
    resized.disconnect();
    resized.observe(picture);
    patch(element, overview(scene, view, { size, live, playing: playback.isPlaying(), source: pointed }));
  }
  const resized = new ResizeObserver(() => pictured() && requestAnimationFrame(render));

  function render() {
    element.hidden = !trace || !["overview", "decode", "attention", "inside"].includes(scene.tab);
    const shown = current();
    if (!shown) return; // the scene's step may be meant for the trace that is on its way
    scene.step = clamp(scene.step ?? Math.ceil(shown.steps / 2), 1, shown.steps);
    scene.lane = shown.lanes.length > 1 ? scene.lane : 0;
    const views = viewsOf(shown);
    const view = views[scene.lane];
    scene.at = placeOf(scene, view);
    Object.assign(element.dataset, { step: scene.step, steps: shown.steps, about: shown.about });
    if (element.hidden) return playback.stop();
    if (pictured()) return drawOverview(view);
    const [decoding, thumbnails] = [scene.tab === "decode", source?.complete(view)];
    const maps = () => KINDS.map((kind) => heatmapCard(view, kind, scene.at.heads[kind], live));
    patch(element, [
      transport(scene, view, playback.isPlaying()),
      h("div.notes", {}, ...shown.notes),
      h("div.lanes", { hidden: !decoding }, ...views.map((each) => decoding && laneCard(scene, each, live))),
      attentionBar(scene, shown),
      decoding && h(`div.maps.${shown.sound ? "sound" : ""}`, {}, ...maps()),
      scene.tab === "attention" && allHeads(store, view, { live, hovered, thumbnails }),
    ]);
    for (const [index, lane] of findAll(element, ".lane").entries()) settleLane(lane, views[index]);
    element.getBoundingClientRect(); // lays the page out during the wait for the next frame, instead of after it
  }

  /** The place of the transport, and how many it has. The Overview counts for its own lane alone. @type {() => [number, number]} */
  function place() {
    const shown = current();
    return shown && pictured()
      ? placeIn(viewOf(shown, scene, scene.lane))
      : [scene.step ?? 1, shown?.steps ?? Infinity];
  }

  /** @param {number} wanted */
  function go(wanted) {
    const [shown, step] = [current(), clamp(wanted, 1, place()[1])];
    followed = undefined;
    if (shown && pictured() && bySlots(viewOf(shown, scene, scene.lane))) pickSlot(() => step - 1);
    else store.set({ step, picks: [null, null] });
  }

  /** The Overview plays from the start, so that the encoder is seen to come first, unless it was paused. */
  function play() {
    const shown = current();
    if (playback.isPlaying() || !shown) {
      playback.pause();
      return render();
    }
    const [[step, steps], once] = [place(), pictured() && bySlots(viewOf(shown, scene, scene.lane))];
    const first = once ? step : step < steps && (!pictured() || playback.wasPaused()) ? step : 1;
    const duration = () =>
      pictured() ? PICTURE_MILLISECONDS + ENCODER_MILLISECONDS * Number(once || place()[0] === 1) : PASS_MILLISECONDS;
    const onward = () => {
      const [now, last] = place();
      if (once || now + Number(!pictured()) >= last) playback.stop();
      go(once ? now : now + 1);
    };
    playback.start(() => go(first), duration, onward);
  }

  /** What is done to a picture that is about to go would land on another. @type {(index: number, changes: (view: View) => Changes) => void} */
  function change(index, changes) {
    const shown = current();
    if (shown) store.set(changes(viewOf(shown, scene, index)));
  }

  /** @param {(slot: number) => number} which */
  const pickSlot = (which) =>
    change(scene.lane, ({ frameIndex: frame, hypothesisIndex: hypothesis, slot, slots }) => ({
      [`picks.${scene.lane}`]: { frame, hypothesis, slot: clamp(which(slot), 0, slots.length - 1) },
    }));

  /** @type {(by: number) => (shift: boolean) => void} */
  const move = (by) => (shift) => (shift ? pickSlot((slot) => slot + by) : go(place()[0] + by));

  /** @type {Store["actions"]} */
  const actions = {
    go,
    play,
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

  /** @type {(head?: string, token?: string) => void} */
  function point(head, token) {
    if (head === hovered && token === followed) return;
    [hovered, followed] = [head, token];
    render();
  }
  /** @type {(event: Event, name: string) => string | undefined} */
  const markOf = (event, name) => targetOf(event).closest(`[${name}]`)?.getAttribute(name) ?? undefined;
  element.addEventListener("pointerover", (event) =>
    point(event.pointerType === "mouse" ? markOf(event, "data-head") : undefined, markOf(event, "data-follow")),
  );
  element.addEventListener("focusin", (event) => point(hovered, markOf(event, "data-follow")));
  element.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && point());
  element.addEventListener("click", (event) => {
    const [what, at] = (markOf(event, "data-follow") ?? "").split(":");
    if (what !== "slot") return;
    pickSlot(() => Number(at));
    store.act("hear");
  });
  window.addEventListener("resize", render);
  store.subscribe(render);
  return {
    show(given) {
      playback.stop();
      [trace, followed] = [given, undefined];
    },
  };
}
