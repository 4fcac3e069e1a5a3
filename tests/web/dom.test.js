import "./browser.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { beingTyped, h, patch } from "../../explorer/web/core/dom.js";
import { createStore, keyOf } from "../../explorer/web/core/store.js";
import { csv } from "../../explorer/web/figures/csv.js";

test("text stays text", () => {
  const root = document.createElement("div");
  patch(root, [h("p.a", { title: '"><b>' }, "<img src=x>")]);
  assert.equal(root.querySelectorAll("*").length, 1);
  assert.equal(root.textContent, "<img src=x>");
});

test("any series of patches ends as one patch of the last would", () => {
  let seed = 1;
  const pick = (choices) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length];
  };
  const node = (depth) =>
    depth && pick([0, 1, 1])
      ? h(pick(["p", "b", "b.x"]), { key: pick([1, 1, 2]) }, ...nodes(depth - 1))
      : pick(["a", "b", false]);
  const nodes = (depth) => Array.from({ length: pick([0, 1, 2, 3]) }, () => node(depth));
  const patched = document.createElement("div");
  for (let round = 0; round < 300; round++) {
    const [tree, fresh] = [nodes(3), document.createElement("div")];
    patch(patched, tree);
    patch(fresh, tree);
    assert.equal(patched.innerHTML, fresh.innerHTML);
  }
});

test("a field keeps what is being typed, and otherwise shows what it is given", () => {
  const root = document.createElement("div");
  patch(root, [h("input", { value: "1" })]);
  const field = Object.assign(root.firstChild, { value: "12" });
  beingTyped.add(field);
  patch(root, [h("input", { value: "1" })]);
  assert.equal(field.value, "12");
  beingTyped.delete(field);
  patch(root, [h("input", { value: "1" })]);
  assert.equal(field.value, "1");
});

test("the store writes copies by path, and never into a prototype", () => {
  const [store, list] = [createStore({ lanes: [{}] }), [1]];
  const before = keyOf(store.scene, ["model"]);
  store.set({ "lanes.0.options.width": list, "__proto__.bad": 1, "lanes.constructor.bad": 1 });
  list.push(2);
  assert.deepEqual(store.scene, { lanes: [{ options: { width: [1] } }] });
  assert.equal({}.bad, undefined);
  assert.equal(keyOf(store.scene, ["model"]), before);
});

test("a label does not become a spreadsheet's formula", () => {
  assert.equal(csv([["=1+1", 'a"b', 0.5, NaN]]), '\ufeff"\'=1+1","a""b",0.5,\r\n');
});
