// A stretch of the outline as the cells of a strip.

import { actionOf } from "../lib/marks.js";

/**
 * @typedef {object} Cell
 * @property {number} start The position of its first action.
 * @property {number} position Of the action that it stands for.
 * @property {NonNullable<ReturnType<typeof actionOf>>} action
 */

/** @param {Cell["action"]} action */
const urgency = ({ red, status }) => (red ? 2 : status === "pending" ? 1 : 0);

/**
 * A cell for each action. Where that would be too many, a cell for each 2, 4, 8… of them, which stands for the
 * most urgent: no red is ever lost. An action is red too if a subagent that it started has a red one.
 * @param {import("./store.js").SessionStore} store
 * @param {[number, number]} extent
 * @param {number} most
 */
export function cellsOf(store, [start, stop], most) {
  const { marks } = store;
  let actions = 0;
  for (let position = start; position < stop; position++) if (actionOf(marks[position])) actions++;
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(actions / most)));
  /** @type {Cell[]} */
  const cells = [];
  let red = 0;
  for (let position = start, seen = 0; position < stop; position++) {
    const own = actionOf(marks[position]);
    if (!own) continue;
    const action = store.subagentsAt(position).some((subagent) => subagent.red > 0) ? { ...own, red: true } : own;
    if (action.red) red++;
    if (seen++ % size === 0) cells.push({ start: position, position, action });
    const cell = cells[cells.length - 1];
    if (urgency(action) > urgency(cell.action)) Object.assign(cell, { position, action });
  }
  return { cells, size, actions, red };
}
