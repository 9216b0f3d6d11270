import assert from "node:assert/strict";
import { test } from "node:test";
import { Follow } from "../../live_ui/followspot_ui/static/session/follow.js";
import { action, outlined } from "./rows.js";

test("a reply that an update overtook changes nothing", () => {
  const store = outlined("  ");
  store.apply({ actions: [action(1, { status: "failed" })], files: [{ path: "/a", edits: 2 }] });
  store.offerOutline("10");
  store.offerRows([action(0), action(1, { status: "pending" })]);
  store.offerFiles([{ path: "/a", edits: 1 }]);
  assert.equal(store.marks.join(""), "12");
  assert.equal(store.actions.get("c1").status, "failed");
  assert.equal(store.files.get("/a").edits, 2);
});

test("an update replaces a row that was fetched", () => {
  const store = outlined("0");
  store.offerRows([action(0, { status: "pending" })]);
  store.apply({ actions: [action(0, { kind: "tool", status: "error" })] });
  assert.deepEqual(store.marks, ["o"]);
});

test("either the action or the subagent may name the other", () => {
  const store = outlined("");
  store.apply({ children: [{ id: "a", parent_call_id: "c0" }, { id: "b" }] });
  const found = [action(0), action(1, { child_id: "b" }), action(2)].map((row) => store.childrenOf(row)[0]?.id);
  assert.deepEqual(found, ["a", "b", undefined]);
});

test("Follow counts from the pause, whatever is picked meanwhile", () => {
  const follow = new Follow();
  assert.equal(follow.cameSince(9), 0);
  follow.pause("c1", 10);
  follow.pause("c2", 12);
  assert.deepEqual([follow.picked, follow.cameSince(15)], ["c2", 5]);
  follow.resume();
  assert.deepEqual([follow.active, follow.picked, follow.cameSince(20)], [true, null, 0]);
});

test("a page that opens paused counts from its first sight of the session", () => {
  const follow = new Follow();
  follow.pause("c1", undefined);
  assert.deepEqual([follow.cameSince(500), follow.cameSince(502), follow.cameSince(1)], [0, 2, 0]);
});
