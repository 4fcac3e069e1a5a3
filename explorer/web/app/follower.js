// Keeps one thing from the server in step with the scene.

/** @import { Reply } from "../payloads" */
/** @typedef {ReturnType<typeof createFollower>} Follower */

/**
 * At most one request is under way. A reply to a scene that has changed meanwhile is dropped, and the new one asked for.
 * @param {() => string} keyNow stands for all that the reply depends on
 * @param {() => Promise<Reply | null>} ask
 * @param {(reply: Reply) => void} use
 * @param {() => void} next is called whenever it might be time to `refresh`
 */
export function createFollower(keyNow, ask, use, next) {
  /** @type {string | null} */
  let asked = null;
  /** @type {string | null} */
  let answered = null;
  let busy = false;
  let timer = 0;

  async function refresh() {
    const key = keyNow();
    if (busy || key === asked) return;
    [asked, busy] = [key, true];
    clearTimeout(timer);
    const reply = await ask();
    busy = false;
    if (key !== keyNow()) {
      asked = null;
    } else if (reply) {
      answered = key;
      if (reply.again) timer = setTimeout(askAgain, reply.again);
      use(reply);
    }
    next();
  }

  function askAgain() {
    asked = null;
    next();
  }

  return {
    refresh,
    askAgain,
    isFresh: () => answered === keyNow(),
    /** What it was last told is no longer on the screen. */
    forget() {
      [asked, answered] = [null, null];
    },
  };
}
