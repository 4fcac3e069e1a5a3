// Requests to the server, and noticing that it has gone, come back or restarted.

/** @import { Reply } from "../payloads" */
/** @typedef {ReturnType<typeof createConnection>} Connection */

const PATIENCE = 120_000; // milliseconds for one request
const RETRY = 1000;

/**
 * @param {(name: string, args: unknown) => Promise<Reply | undefined>} send
 * @param {string} start names the run of the server that the page came from
 * @param {{ onLost: () => void, onBack: (checked: Reply) => void }} listeners
 */
export function createConnection(send, start, { onLost, onBack }) {
  let known = start;
  let recovering = false;
  let lost = false;

  /** @type {(name: string, args: unknown) => Promise<Reply | null>} */
  function attempt(name, args) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, PATIENCE, null);
      send(name, args)
        .then(
          (reply) => resolve(reply?.start ? reply : null),
          () => resolve(null),
        )
        .finally(() => clearTimeout(timer));
    });
  }

  /** Asks until the server answers, and then has it say what of the scene it no longer holds. */
  async function recover() {
    if (recovering) return;
    recovering = true;
    let checked = await attempt("check_scene", null);
    while (!checked) {
      lost = true;
      onLost();
      await new Promise((resolve) => setTimeout(resolve, RETRY));
      checked = await attempt("check_scene", null);
    }
    [known, recovering, lost] = [checked.start, false, false];
    onBack(checked);
  }

  return {
    recover,
    isLost: () => lost,
    /** Null if no answer came. `onBack` follows when it is worth asking again. @type {(name: string, args?: unknown) => Promise<Reply | null>} */
    async ask(name, args = null) {
      const reply = await attempt(name, args);
      if (reply?.start !== known) recover();
      return reply;
    },
  };
}
