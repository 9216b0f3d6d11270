// The lines of the feed. There may be a hundred thousand, worked out many times a second, so each is one number:
// a row's position, or below zero a turn's heading or a fold of housekeeping.

import { HOUSEKEEPING } from "../lib/marks.js";

/** @import { SessionStore } from "./store.js" */

/** @param {number} number */
const turnEntry = (number) => -2 * number;
/** @param {number} position */
const foldEntry = (position) => -2 * position - 1;

/**
 * @param {number} entry
 * @returns {{type: "row" | "turn" | "fold", at: number}} `at` is a turn's number, else a position.
 */
export function meaningOf(entry) {
  if (entry >= 0) return { type: "row", at: entry };
  return entry % 2 === 0 ? { type: "turn", at: -entry / 2 } : { type: "fold", at: (-entry - 1) / 2 };
}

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
    if (heading) entries.push(turnEntry(heading));
    if (filtered || marks[position] !== HOUSEKEEPING) folding = false;
    else if (heading || marks[position - 1] !== HOUSEKEEPING) {
      entries.push(foldEntry(position));
      folding = !unfolded.has(position);
    }
    if (!folding) entries.push(position);
    heading = 0;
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
