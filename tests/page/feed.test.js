import assert from "node:assert/strict";
import { test } from "node:test";
import { cellsOf } from "../../live_ui/followspot_ui/static/session/cells.js";
import { entriesOf, foldLength, meaningOf } from "../../live_ui/followspot_ui/static/session/entries.js";
import { action, filterOf, outlined } from "./rows.js";

function lines(store, filter, ...unfolded) {
  const entries = entriesOf(store, filter, new Set(unfolded)).map(meaningOf);
  return entries.map(({ type, at }) => (type === "row" ? at : `${type} ${at}`));
}

test("housekeeping folds, and no fold crosses a turn", () => {
  const store = outlined("uxx1xxv", 0, 5);
  assert.deepEqual(lines(store, filterOf()), ["turn 1", 0, "fold 1", 3, "fold 4", "turn 2", "fold 5", 6]);
  assert.deepEqual(lines(store, filterOf(), 1).slice(2, 6), ["fold 1", 1, 2, 3]);
  assert.deepEqual([foldLength(store, 1), foldLength(store, 4)], [2, 1]);
});

test("a filter keeps only the headings of turns that have a match", () => {
  const store = outlined("u1u27u5", 0, 2, 5);
  assert.deepEqual(lines(store, filterOf("red=1")), ["turn 2", 3, 4]);
  assert.deepEqual(lines(store, filterOf("kind=read")), ["turn 2", 4, "turn 3", 6]);
  assert.deepEqual(lines(store, filterOf("kind=read&red=1")), ["turn 2", 4]);
  assert.equal(filterOf("kind=nonsense").active, false);
});

test("text is judged by the server for rows that are not loaded, and here for live ones", () => {
  const store = outlined("11");
  const filter = filterOf("q=Denied");
  filter.found = new Set([1]);
  store.apply({ actions: [action(2), action(3, { status: "error", error: "permission DENIED" })] });
  assert.deepEqual(lines(store, filter), [1, 3]);
});

test("the next action passes over messages", () => {
  const store = outlined("1v2v1");
  assert.equal(filterOf().nextAction(store, 0, 1), 2);
  assert.equal(filterOf().nextAction(store, 5, -1, { red: true }), 2);
  assert.equal(filterOf().nextAction(store, 2, 1, { red: true }), -1);
});

test("a strip has a cell an action, and loses no red when it must group them", () => {
  const positions = ({ cells }) => cells.map((cell) => cell.position);
  assert.deepEqual(positions(cellsOf(outlined("u1v20"), [0, 5], 10)), [1, 3, 4]);

  const marks = Array.from({ length: 50_000 }, (_, position) => (position === 31_337 ? "2" : "1"));
  const { cells, red } = cellsOf(outlined(marks.join("")), [0, marks.length], 200);
  assert.ok(cells.length > 100 && cells.length <= 200);
  assert.deepEqual([red, positions({ cells: cells.filter((cell) => cell.action.red) })], [1, [31_337]]);
});

test("a turn that has ended with a verdict closes with it, except under a filter", () => {
  const store = outlined("u2u1u1", 0, 2, 4);
  Object.assign(store.turns[1], { ended: 1, verdict: "failing" });
  Object.assign(store.turns[2], { ended: 2, verdict: "none" });
  Object.assign(store.turns[3], { ended: null, verdict: "passing" });
  assert.deepEqual(lines(store, filterOf()), ["turn 1", 0, 1, "outcome 1", "turn 2", 2, 3, "turn 3", 4, 5]);
  assert.deepEqual(lines(store, filterOf("red=1")), ["turn 1", 1]);
});
