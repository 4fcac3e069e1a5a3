import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { createConnection } from "../../explorer/web/app/connection.js";
import { createFollower } from "../../explorer/web/app/follower.js";

test("a late reply to an earlier scene is dropped, and only the newest scene is asked for next", async () => {
  const [asked, used, state] = [[], [], { key: "a" }];
  const ask = () => new Promise((answer) => asked.push({ key: state.key, answer }));
  const follower = createFollower(
    () => state.key,
    ask,
    (reply) => used.push(reply.data),
    () => follower.refresh(),
  );
  for (const key of ["a", "b", "c"]) {
    state.key = key;
    follower.refresh();
  }
  for (const index of [0, 1]) {
    assert.equal(follower.isFresh(), false);
    asked[index].answer({ data: asked[index].key });
    await turn();
  }
  assert.deepEqual([asked.map(({ key }) => key), used, follower.isFresh()], [["a", "c"], ["c"], true]);
});

test("a lost request, and a restart, each end with the scene being checked", async (context) => {
  context.mock.method(globalThis, "setTimeout", (call, delay) => delay < 5000 && setImmediate(call) && 0);
  const [events, replies] = [[], [null, null, { start: "1" }, { start: "2" }, { start: "2" }, { start: "2" }]];
  const send = async () => replies.shift() ?? Promise.reject(new Error("offline"));
  const connection = createConnection(send, "1", {
    onLost: () => events.push("lost"),
    onBack: () => events.push("back"),
  });
  for (let request = 0; request < 3; request++) {
    await connection.ask("trace");
    for (let wait = 0; wait < 5; wait++) await turn();
  }
  assert.deepEqual([events, replies], [["lost", "back", "back"], []]);
});
