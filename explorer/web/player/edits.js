// The user's changes to a decoding, as changes to the scene. Each records what was done, and how to undo it.

import { valueAt } from "../core/store.js";

/** @import { LaneChoice, Scene } from "../payloads" */
/** @import { Changes } from "../core/store.js" */
/** @import { View } from "./view.js" */

const LAST_STEP = 9999;

/** @type {(scene: Scene, paths: string[]) => Changes} */
const valuesNow = (scene, paths) => Object.fromEntries(paths.map((path) => [path, valueAt(scene, path) ?? null]));

/**
 * Puts a token into the selected slot: an id, a typed text, or null for a blank.
 * @type {(scene: Scene, view: View, token: number | string | null) => Changes}
 */
export function edit(scene, view, token) {
  const { index, slot, slots } = view;
  const [path, before] = [`lanes.${index}.per_input`, scene.lanes[index].per_input];
  const common = { lane: index, picks: [null, null] };
  const undo = [...scene.undo[index], valuesNow(scene, [path, "step", "lane", "picks"])];
  if (view.frame.edit === "prefix") {
    const earlier = slots.slice(0, slot);
    const prefix = [...earlier.map((each) => each.token), token];
    const unchanged = earlier.flatMap((each, place) => (each.mark === "forced" ? [] : [place]));
    return { ...common, [path]: { ...before, prefix, unchanged }, step: LAST_STEP, [`undo.${index}`]: undo };
  }
  const after = view.frameIndex + 1;
  /** @type {[after: number, slot: number, token: unknown][]} */
  const earlier = before.edits ?? [];
  const edits = [
    ...earlier.filter(([when, at]) => when < after || (when === after && at !== slot)),
    [after, slot, token],
  ];
  return { ...common, [path]: { ...before, edits, held: slots.length }, step: after + 1, [`undo.${index}`]: undo };
}

/** Shows a lane's edit in the other lane too. One Undo takes both back. @type {(scene: Scene, index: number, choice: LaneChoice) => Changes} */
export function setBeside(scene, index, choice) {
  const other = [`lanes.${1 - index}`, `undo.${1 - index}`];
  const last = { ...valuesNow(scene, other), ...(scene.undo[index].at(-1) ?? withoutEdits(index)) };
  return {
    [other[0]]: choice,
    [other[1]]: [],
    picks: [null, null],
    [`undo.${index}`]: [...scene.undo[index].slice(0, -1), last],
  };
}

/** An edit that came with a link or a lesson has no record of what was before. @type {(index: number) => Changes} */
function withoutEdits(index) {
  const paths = ["prefix", "unchanged", "edits", "held"].map((name) => `lanes.${index}.per_input.${name}`);
  return Object.fromEntries([...paths, `picks.${index}`].map((path) => [path, null]));
}

/** @type {(scene: Scene, index: number) => Changes} */
export const undo = (scene, index) => ({
  ...(scene.undo[index].at(-1) ?? withoutEdits(index)),
  [`undo.${index}`]: scene.undo[index].slice(0, -1),
});
