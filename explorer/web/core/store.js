// The scene: all that the page is showing, in one object that changes only through `set`.

/** @import { Scene } from "../payloads" */
/** @typedef {Record<string, unknown>} Changes By path, as in {"inside.layer": 1}. */
/** @typedef {(args: any, control: any) => unknown} Action */
/**
 * @typedef {object} Store
 * @property {Scene} scene
 * @property {Record<string, Action>} actions what a control's `act` attribute can name
 * @property {(name: string, args: any, control: any) => unknown} otherAction for any other name
 * @property {(listener: () => void) => unknown} subscribe
 * @property {(changes?: Changes) => void} set
 * @property {(name: string, args?: unknown, control?: Element) => unknown} act
 */

/** @type {(scene: Scene, path: string) => any} */
export const valueAt = (scene, path) =>
  path.split(".").reduce((/** @type {any} */ owner, name) => owner?.[name], scene);

/** The same for two scenes exactly when they agree on these paths. @type {(scene: Scene, paths: string[]) => string} */
export const keyOf = (scene, paths) => JSON.stringify(paths.map((path) => valueAt(scene, path) ?? null));

/** @type {(scene: Scene) => Store} */
export function createStore(scene) {
  /** @type {(() => void)[]} */
  const listeners = [];
  /** @type {Store} */
  const store = {
    scene,
    actions: {},
    otherAction: () => {},
    subscribe: (listener) => listeners.push(listener),
    set(changes = {}) {
      for (const [path, value] of Object.entries(changes)) write(scene, path.split("."), value);
      for (const listener of listeners) listener();
    },
    act: (name, args, control) =>
      name in store.actions ? store.actions[name](args, control) : store.otherAction(name, args, control),
  };
  return store;
}

/** @type {(owner: any, path: string[], value: unknown) => void} */
function write(owner, [name, ...rest], value) {
  if (name in Object.prototype) return;
  if (rest.length) owner[name] ??= {};
  if (rest.length) write(owner[name], rest, value);
  else owner[name] = structuredClone(value);
}
