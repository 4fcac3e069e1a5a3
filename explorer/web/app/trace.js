// Keeps the player's trace in step with the scene.

import { find } from "../core/dom.js";
import { keyOf } from "../core/store.js";
import { createPlayer } from "../player/player.js";
import { KINDS, nameOf, ownerOf } from "../player/view.js";
import { createFollower } from "./follower.js";

/** @import { Reply, Scene, Thumbnail, TraceView } from "../payloads" */
/** @import { View } from "../player/view.js" */
/** @import { Page } from "./page.js" */
/** @typedef {ReturnType<typeof followTrace>} Traces */

const INPUT = ["model", "source", "clip"];

/** @param {Page} page */
export function followTrace(page) {
  const { store, root, messages, connection } = page;
  const { scene } = store;
  const element = find(root, "#player");
  const keyNow = () => keyOf(scene, page.setup.traced) + page.connections();
  const follower = createFollower(
    keyNow,
    () => connection.ask("trace"),
    use,
    () => store.set(),
  );
  /** @type {TraceView | null} */
  let trace = null;
  /** The last choices that worked for this input. @type {{ input: string, choices: Partial<Scene> } | null} */
  let good = null;
  /** What is on its way, or has come, for this trace. @type {Map<string, Record<string, Thumbnail> | undefined>} */
  const fetched = new Map();
  let waiting = false;

  /** @param {Reply} reply */
  function use(reply) {
    const input = keyOf(scene, [...INPUT, "language", "code", "own_parts"]);
    if (reply.error && good?.input === input && !isAsGood()) {
      store.set(good.choices); // a refused option is taken back, and the picture that is there stays true
      return messages.tell(reply.error, true);
    }
    [trace, waiting] = [reply.data, Boolean(reply.again)];
    good = trace && { input, choices: choicesNow() };
    fetched.clear();
    player.show(trace); // after an error there is none: the old picture would not be of this input
    messages.set({ trace: trace ? null : { text: reply.error || reply.notice, error: Boolean(reply.error) } });
  }

  function choicesNow() {
    const { lanes, off, snapshot, prompt, undo } = scene;
    return structuredClone({ lanes, off, snapshot, prompt, undo });
  }
  const isAsGood = () => JSON.stringify(choicesNow()) === JSON.stringify(good?.choices);

  /** @type {(name: string, request: object, take?: (data: any) => void) => Record<string, Thumbnail> | undefined} */
  function fetchOnce(name, request, take) {
    const [key, asked] = [JSON.stringify(request), trace];
    if (fetched.has(key)) return fetched.get(key);
    fetched.set(key, undefined);
    connection.ask(name, request).then((reply) => {
      if (reply?.again && asked === trace) setTimeout(() => fetched.delete(key) && store.set(), reply.again);
      if (!reply?.data || asked !== trace) return;
      if (take) take(reply.data);
      else fetched.set(key, reply.data);
      store.set();
    });
    return undefined;
  }

  /** @param {View} view */
  function complete(view) {
    if (view.trace.whole) return undefined;
    for (const head of KINDS.map((kind) => nameOf(kind, scene.at.heads[kind]))) {
      const { weights } = ownerOf(view, head);
      if (!weights[head])
        fetchOnce("head", { lane: view.index, head }, (table) => Object.assign(weights, { [head]: table }));
    }
    const place = { lane: view.index, frame: view.frameIndex, hypothesis: view.hypothesisIndex };
    return scene.tab === "attention" ? fetchOnce("thumbnails", place) : undefined;
  }

  const player = createPlayer(element, store, { isCurrent: follower.isFresh, complete });
  return {
    isFresh: follower.isFresh,
    /** The trace, if it is that of the scene as it is now. */
    current: () => (follower.isFresh() ? trace : null),
    askAgain: follower.askAgain,
    refresh() {
      const fresh = follower.isFresh();
      element.setAttribute("aria-busy", String(!fresh || waiting));
      find(root, "#loading").textContent = fresh || trace ? "" : page.words().loading;
      if (!fresh) messages.set({ trace: null });
      follower.refresh();
    },
  };
}
