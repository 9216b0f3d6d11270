import assert from "node:assert/strict";
import { test } from "node:test";
import { troublesOf } from "../../live_ui/followspot_ui/static/fleet/troubles.js";

let time = 0;
function alert(id, rule, action_id, more = {}) {
  return { id, rule, action_id, session_id: "s", state: "firing", time: time++, standing: [], still_red: [], ...more };
}
const grouped = (...alerts) => Object.fromEntries(troublesOf(alerts).map((one) => [one.id, one.lead.id]));

test("the verdict leads the alerts of every failure that it names, under the first one's id", () => {
  const standing = [{ session_id: "child", action_id: "1" }];
  const reds = [alert("a", "red_exit", "1", { session_id: "child" }), alert("b", "red_exit", "2")];
  const ended = [alert("e", "ended_red", "2"), alert("v", "verdict", "2", { standing })];
  assert.deepEqual(grouped(...reds, ...ended), { a: "v" });
});

test("other actions, sessions, states and kinds of trouble stay apart", () => {
  const alerts = [
    alert("a", "red_exit", "1"),
    alert("b", "red_exit", "2"),
    alert("c", "red_exit", "1", { session_id: "other" }),
    alert("d", "ended_red", "1", { state: "resolved" }),
    alert("e", "stuck", "1"),
  ];
  assert.equal(troublesOf(alerts).length, alerts.length);
});
