import assert from "node:assert/strict";
import { test } from "node:test";
import { excerpt } from "../../live_ui/followspot_ui/static/fleet/found.js";
import { duration } from "../../live_ui/followspot_ui/static/lib/format.js";
import { Latest } from "../../live_ui/followspot_ui/static/lib/latest.js";
import { setPreference } from "../../live_ui/followspot_ui/static/lib/preferences.js";
import { t } from "../../live_ui/followspot_ui/static/session/texts.js";

test("Russian plurals", () => {
  setPreference("language", "ru");
  const forms = (key) => [0, 1, 2, 5, 11, 21, 22].map((n) => t(key, { n }).split(" ").at(-1)).join(" ");
  assert.equal(forms("count.turns"), "ходов ход хода ходов ходов ход хода");
  assert.equal(forms("file.modified"), "раз раз раза раз раз раз раза");
});

test("a duration has at most its two largest units", () => {
  setPreference("language", "en");
  const shown = [-1, 0.44, 59.9, 120, 185, 7800, 90_000].map(duration);
  assert.deepEqual(shown, ["0 s", "0.4 s", "59 s", "2 min", "3 min 5 s", "2 h 10 min", "1 d 1 h"]);
});

test("of what is asked for during a load, only the last is loaded", async () => {
  const loaded = [];
  const latest = new Latest(async (wish) => void loaded.push(wish));
  await Promise.all([1, 2, 3].map((wish) => latest.ask(wish)));
  assert.deepEqual(loaded, [1, 3]);
});

test("an urgent wish aborts the load in flight", async () => {
  const signals = {};
  const latest = new Latest(async (wish, signal) => void Object.assign(signals, { [wish]: signal }));
  await Promise.all([latest.ask("slow"), latest.ask("picked", { urgent: true })]);
  assert.deepEqual([signals.slow.aborted, signals.picked.aborted], [true, false]);
});

test("an excerpt begins near the phrase, which is matched as the server matches it", () => {
  const command = "cd /a/very/long/folder/indeed &&\n  Pytest  tests\\cart.py[x] -q";
  assert.deepEqual(excerpt(command, "pytest tests/cart.py["), ["…r/indeed && ", "Pytest tests\\cart.py[", "x] -q"]);
  assert.equal(excerpt(command, "c.rt"), null);
});
