import assert from "node:assert/strict";
import { test } from "node:test";
import { linkFragment } from "../../explorer/web/app/link.js";
import { createStore } from "../../explorer/web/core/store.js";
import { edit, setBeside, undo } from "../../explorer/web/player/edits.js";
import { placeOf, viewOf, weightsOf } from "../../explorer/web/player/view.js";

const lane = () => ({ decoder: null, options: {}, per_input: {} });
const newScene = () => ({
  lanes: [lane(), lane()],
  undo: [[], []],
  picks: [null, null],
  step: 3,
  lane: 0,
  heads: {},
  kind: "cross",
  cell: null,
});
const table = (rows) => ({
  data: Buffer.from(new Uint16Array(rows.flat()).buffer).toString("base64"),
  keys: rows[0].length,
});

/** Three AR passes, whose second token the user forced. */
function newTrace(kind = "prefix") {
  const slots = ["", "forced", ""].map((mark, row) => ({ token: 5 + row, mark, row }));
  const frames = slots.map((_, at) => ({
    hypotheses: [{ slots: [0, 1, 2].slice(0, at + 1), focus: at }],
    shown: [at, 0],
    causal: true,
    room: 3,
    edit: kind,
  }));
  const weights = {
    "cross.0.0": table([
      [65535, 0],
      [0, 65535],
      [0, 65535],
    ]),
    "decoder.0.0": table([
      [65535, 0, 0],
      [0, 65535, 0],
      [0, 0, 65535],
    ]),
  };
  const defaults = { encoder: [0, 0], decoder: [0, 0], cross: [0, 0] };
  const [layers, axis] = [{ encoder: 1, decoder: 1, cross: 1 }, { labels: ["a", "END"] }];
  const view = { slots, frames, weights, default_heads: defaults, decoder: "greedy" };
  return { lanes: [view, view], layers, heads: 1, keys: axis, queries: axis, model: "copy", source: "(1)" };
}

test("masked cells and rows to come are not weights of 0", () => {
  const trace = newTrace();
  const values = weightsOf(
    viewOf(trace, { ...newScene(), step: 2 }, 0),
    "decoder",
    trace.lanes[0].weights["decoder.0.0"],
  );
  assert.deepEqual([...values], [1, NaN, NaN, 0, 1, NaN, -Infinity, -Infinity, -Infinity]);
});

test("the chosen cell gives way to the row's strongest while it does not exist", () => {
  const cellAt = (step) => {
    const scene = { ...newScene(), step, cell: [2, 0] };
    return placeOf(scene, viewOf(newTrace(), scene, 0)).cell;
  };
  assert.deepEqual([3, 2, 1].map(cellAt), [
    [2, 0],
    [1, 1],
    [0, 0],
  ]);
});

test("an edit records which earlier tokens were the model's own", () => {
  const store = createStore(newScene());
  store.set(edit(store.scene, viewOf(newTrace(), store.scene, 0), "x"));
  assert.deepEqual(store.scene.lanes[0].per_input, { prefix: [5, 6, "x"], unchanged: [0] });
});

for (const kind of ["prefix", "pin"]) {
  test(`undoing a ${kind} restores exactly what was there, in both lanes`, () => {
    const store = createStore(newScene());
    store.set({ "lanes.0.per_input.length": 9, "lanes.1.decoder": "beam" });
    const [{ scene }, before] = [store, structuredClone(store.scene)];
    store.set(edit(scene, viewOf(newTrace(kind), scene, 0), 7));
    const once = structuredClone(scene);
    store.set(edit(scene, viewOf(newTrace(kind), scene, 0), 8));
    store.set(setBeside(scene, 0, { ...lane(), decoder: "teacher-forced" }));
    store.set(undo(scene, 0));
    assert.deepEqual(scene, once);
    store.set(undo(scene, 0));
    assert.deepEqual(scene, before);
  });
}

test("a link spells out the model and the decoders, and leaves out what is private or usual", () => {
  const setup = { scene: newScene(), shown: ["model", "source", "lanes", "kind", "heads"], link_version: 2 };
  const fragment = linkFragment({ ...newScene(), clip: "mine", at: { heads: {} } }, setup, newTrace());
  assert.match(fragment, /^#v=2&scene=[\w%.~-]+$/);
  const lanes = [0, 1].map(() => ({ ...lane(), decoder: "greedy" }));
  assert.deepEqual(JSON.parse(new URLSearchParams(fragment).get("scene")), { model: "copy", source: "(1)", lanes });
});
