// A panel is filled by the server, whenever it is in view and the part of the scene that it needs has changed.

import { find, findAll, h, patch, targetOf, widgets } from "../core/dom.js";
import { keyOf } from "../core/store.js";
import { once } from "../core/util.js";
import { createFollower } from "./follower.js";
import { reveal } from "./page.js";

/** @import { PanelView, Reply } from "../payloads" */
/** @import { Page } from "./page.js" */
/** @import { Traces } from "./trace.js" */

const HEAD_START = 60; // milliseconds for which a new trace has the server to itself

widgets.panel = () => {};

/** @type {(page: Page, traces: Traces) => () => void} */
export function followPanels(page, traces) {
  const { root, store, connection } = page;
  /** Stands for the visitor's models, as the server last told of them. @type {string | undefined} */
  let held;
  let heldBackSince = 0;

  /** Presses of a button such as Next, which must wait for the panel's next content. */
  const pressesIn = once((/** @type {HTMLElement} */ _) => /** @type {string[]} */ ([]));
  const followerOf = once((/** @type {HTMLElement} */ element) => {
    /** @type {PanelView} */
    const { name, needs } = element.given?.panel ?? {};
    const keyNow = () => keyOf(store.scene, needs) + page.connections();
    return createFollower(
      keyNow,
      () => connection.ask(name),
      (reply) => fill(element, reply),
      () => store.set(),
    );
  });

  /** @type {(element: HTMLElement, reply: Reply) => void} */
  function fill(element, reply) {
    const hadFocus = element.contains(document.activeElement);
    patch(element, reply.nodes ?? [h(reply.error ? "p.note.error" : "p.card", {}, reply.error || reply.notice)]);
    element.setAttribute("aria-busy", "false");
    if (hadFocus && !element.contains(document.activeElement)) moveFocusInto(element);
    if (reply.held && held !== undefined && reply.held !== held) page.changed();
    held = reply.held || held;
    if (reply.nodes) page.apply(reply); // which also asks for any panel that has come inside this one
    if (pressesIn(element).length) find(element, `[data-in-turn="${pressesIn(element).shift()}"]`)?.click();
  }

  /** @param {MouseEvent} event */
  function waitIfStale(event) {
    const name = targetOf(event).closest("[data-in-turn]")?.getAttribute("data-in-turn");
    const element = /** @type {HTMLElement | null} */ (targetOf(event).closest('[id$="-panel"]'));
    if (!name || !element || followerOf(element).isFresh()) return;
    event.stopPropagation();
    pressesIn(element).push(name);
  }
  root.addEventListener("click", waitIfStale, true);

  /** Brings something into view once, when the element that asks for it first appears. */
  const revealOnce = once((/** @type {Element} */ element) => reveal(root, element.given?.reveal));
  widgets.reveal = revealOnce;
  /** A run that wants ZeroGPU shows a ticket, which has to go back as the visitor's own event. */
  widgets.ticket = once((/** @type {Element} */ element) =>
    page.gradio.trigger("submit", { ticket: element.given?.ticket }),
  );

  function refresh() {
    if (root.dataset.showing !== store.scene.tab) root.dataset.showing = store.scene.tab;
    for (const part of findAll(root, "[data-tab]")) part.hidden = part.dataset.tab !== store.scene.tab;
    heldBackSince = traces.isFresh() ? 0 : heldBackSince || performance.now();
    const heldBack = heldBackSince > 0 && performance.now() - heldBackSince < HEAD_START;
    if (heldBack) setTimeout(refresh, HEAD_START);
    for (const element of findAll(root, '[id$="-panel"]')) {
      /** @type {PanelView} */
      const { traced, always } = element.given?.panel ?? {};
      const [follower, inView] = [
        followerOf(element),
        always || !element.closest("[data-tab][hidden], #player[hidden]"),
      ];
      const pointless = traced && traces.isFresh() && !traces.current(); // there is no trace for it to speak of
      if (pointless) patch(element, []);
      if (pointless || !inView) pressesIn(element).length = 0;
      element.setAttribute("aria-busy", String(inView && !pointless && !follower.isFresh()));
      if (pointless) follower.forget();
      else if (inView && !heldBack && (!traced || traces.current())) follower.refresh();
    }
  }
  return refresh;
}

/** The control that had the focus is gone, so the keyboard goes on from the top of its panel. @param {HTMLElement} element */
function moveFocusInto(element) {
  const heading = find(element, "h2, h3");
  heading?.setAttribute("tabindex", "-1");
  heading?.focus({ preventScroll: true });
}
