// Which pass, slot, heads and cell are in view. All of it follows from the trace and the scene.

import { clamp, once, range, unpack } from "../core/util.js";

/** @import { At, HeadTable, Scene, TraceView } from "../payloads" */
/** @typedef {Scene["kind"]} Kind */
/** @typedef {[layer: number, head: number]} Head */
/** @typedef {ReturnType<typeof viewOf>} View */

/** @type {Kind[]} */
export const KINDS = ["encoder", "decoder", "cross"];
export const MEAN = -1; // in place of a head: the mean of a layer's heads
const FULL = 65535; // a weight of 1, as sent

/**
 * What a lane shows at the scene's step: the user's pick, or else what the pass is about.
 * @param {TraceView} trace
 * @param {Scene} scene
 * @param {number} index
 */
export function viewOf(trace, scene, index) {
  const [lane, step, pick] = [trace.lanes[index], scene.step ?? 1, scene.picks[index]];
  const current = Math.min(step, lane.frames.length) - 1;
  const picked = pick && pick.frame <= current && lane.frames[pick.frame].hypotheses[pick.hypothesis];
  const [frameIndex, hypothesisIndex] = picked ? [pick.frame, pick.hypothesis] : lane.frames[current].shown;
  const frame = lane.frames[frameIndex];
  const hypothesis = frame.hypotheses[hypothesisIndex];
  const slots = hypothesis.slots.map((id) => lane.slots[id]);
  // A lane that finished in one pass walks along its slots while the other lane catches up.
  const slot = clamp(pick?.slot ?? (lane.frames.length === 1 ? step - 1 : hypothesis.focus), 0, slots.length - 1);
  const [done, room] = [current + 1 === lane.frames.length, Math.max(slots.length, frame.room)];
  return { trace, index, lane, current, done, frame, frameIndex, hypothesis, hypothesisIndex, slots, slot, room };
}

/** @type {(scene: Scene, view: View, kind: Kind) => Head} */
export function headOf(scene, view, kind) {
  const { trace, lane } = view;
  const [layer, head] = scene.heads[kind] ?? lane.default_heads[kind];
  const exists = layer >= 0 && layer < trace.layers[kind] && head >= MEAN && head < trace.heads;
  const found = exists ? /** @type {Head} */ ([layer, head]) : lane.default_heads[kind];
  // The Overview draws one layer of the decoder, with both of its attentions.
  return scene.tab === "overview" && kind === "decoder" ? [headOf(scene, view, "cross")[0], found[1]] : found;
}

/** @type {(kind: Kind, head: Head) => string} */
export const nameOf = (kind, [layer, head]) => `${kind}.${layer}.${head}`;

/** The encoder's attention is the same for both lanes. @type {(view: View, name: string) => View["lane"] | TraceView} */
export const ownerOf = (view, name) => (name.startsWith("encoder") ? view.trace : view.lane);

/** A large trace comes without most heads. @type {(view: View, name: string) => HeadTable | undefined} */
export const tableOf = (view, name) => ownerOf(view, name).weights[name];

const storedIn = once((/** @type {HeadTable} */ table) => new Uint16Array(unpack(table.data)));
const allOf = once((/** @type {HeadTable} */ table) => Float32Array.from(storedIn(table), (value) => value / FULL));

/** The weights of one heatmap, with rows for the tokens to come. @type {(view: View, kind: Kind, table: HeadTable) => Float32Array} */
export function weightsOf(view, kind, table) {
  if (kind === "encoder") return allOf(table);
  const [stored, width] = [storedIn(table), kind === "decoder" ? view.room : table.keys];
  const values = new Float32Array(view.room * width).fill(-Infinity);
  view.slots.forEach((slot, row) => {
    for (let key = 0; key < width; key++) {
      const masked = kind === "decoder" && view.frame.causal && key > row;
      values[row * width + key] = masked ? NaN : stored[slot.row * table.keys + key] / FULL;
    }
  });
  return values;
}

/** @type {(view: View, kind: Kind, cell: [number, number]) => boolean} */
export function hasCell({ trace, slots }, kind, [row, column]) {
  const rows = kind === "encoder" ? trace.queries.labels : slots;
  return row < rows.length && column < (kind === "decoder" ? slots : trace.keys.labels).length;
}

/**
 * The cell that is both outlined and explained: the user's while it exists, or else the strongest in the slot's row.
 * @type {(scene: Scene, view: View) => [number, number]}
 */
function cellOf(scene, view) {
  const { kind } = scene;
  if (scene.cell && hasCell(view, kind, scene.cell)) return scene.cell;
  const [row, table] = [kind === "encoder" ? 0 : view.slot, tableOf(view, nameOf(kind, headOf(scene, view, kind)))];
  if (!table) return [row, 0];
  const weights = storedIn(table).subarray((kind === "encoder" ? 0 : view.slots[row].row) * table.keys);
  const columns = range(kind === "decoder" ? view.slots.length : table.keys);
  return [row, columns.reduce((best, column) => (weights[column] > weights[best] ? column : best))];
}

/** What the server is told, so that its panels speak of the very things on the screen. @type {(scene: Scene, view: View) => At} */
export function placeOf(scene, view) {
  const heads = /** @type {At["heads"]} */ (Object.fromEntries(KINDS.map((kind) => [kind, headOf(scene, view, kind)])));
  return {
    lane: view.index ? 1 : 0,
    frame: view.frameIndex,
    hypothesis: view.hypothesisIndex,
    slot: view.slot,
    head: [scene.kind, ...heads[scene.kind]],
    heads,
    cell: cellOf(scene, view),
  };
}
