// The lines of the feed. There may be a hundred thousand, worked out many times a second, so each is one number:
// a row's position, or below zero a turn's heading, its outcome or a fold of housekeeping.

import { HOUSEKEEPING } from "../lib/marks.js";

/** @import { SessionStore } from "./store.js" */

const BELOW_ZERO = /** @type {const} */ (["turn", "fold", "outcome"]);

/** @type {(type: (typeof BELOW_ZERO)[number], at: number) => number} */
const entryOf = (type, at) => -1 - at * BELOW_ZERO.length - BELOW_ZERO.indexOf(type);

/**
 * @param {number} entry
 * @returns {{type: "row" | (typeof BELOW_ZERO)[number], at: number}} `at` is a position, or a turn's number.
 */
export function meaningOf(entry) {
  if (entry >= 0) return { type: "row", at: entry };
  return { type: BELOW_ZERO[(-1 - entry) % BELOW_ZERO.length], at: Math.floor((-1 - entry) / BELOW_ZERO.length) };
}

/** @param {import("../lib/rows.js").TurnRow} [turn] */
const hasOutcome = (turn) => turn?.ended && ((turn.verdict ?? "none") !== "none" || Boolean(turn.claims?.length));

/**
 * Under a filter, only the rows that it admits and the headings of their turns.
 * @param {SessionStore} store
 * @param {import("./filter.js").Filter} filter
 * @param {Set<number>} unfolded The first positions of the folds that are open.
 */
export function entriesOf(store, filter, unfolded) {
  const { marks } = store;
  const turns = store.turns.filter((turn) => turn !== undefined);
  const filtered = filter.active;
  const entries = [];
  let nextTurn = 0;
  let heading = 0;
  let folding = false;
  for (let position = 0; position < marks.length; position++) {
    while (nextTurn < turns.length && turns[nextTurn].position <= position) heading = turns[nextTurn++].id;
    if (filtered && !filter.admits(store, position)) continue;
    if (heading) entries.push(entryOf("turn", heading));
    if (filtered || marks[position] !== HOUSEKEEPING) folding = false;
    else if (heading || marks[position - 1] !== HOUSEKEEPING) {
      entries.push(entryOf("fold", position));
      folding = !unfolded.has(position);
    }
    if (!folding) entries.push(position);
    heading = 0;
    const turn = turns[nextTurn - 1];
    const endsTurn = position + 1 === (turns[nextTurn]?.position ?? marks.length);
    if (endsTurn && !filtered && hasOutcome(turn)) entries.push(entryOf("outcome", turn.id));
  }
  return entries;
}

/**
 * How many rows the fold that begins at a position holds.
 * @param {SessionStore} store
 * @param {number} start
 */
export function foldLength(store, start) {
  const limit = store.turns.find((turn) => turn && turn.position > start)?.position ?? store.marks.length;
  let stop = start;
  while (stop < limit && store.marks[stop] === HOUSEKEEPING) stop++;
  return stop - start;
}
