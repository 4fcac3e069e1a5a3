// Notices that the user has saved a file of their own code. All that depends on it is then asked for again.

/** @import { Page } from "./page.js" */

/** @param {Page} page */
export async function followCode({ setup, store, connection }) {
  while (setup.code_milliseconds) {
    const reply = connection.isLost() ? null : await connection.ask("code_version");
    if (reply?.data && reply.data !== store.scene.code) store.set({ code: reply.data });
    await new Promise((resolve) => setTimeout(resolve, setup.code_milliseconds));
  }
}
