// An outline has one character, a mark, for each row of a feed. pipeline/followspot/fold/views/marks.py defines them.

/** @import { FeedRow, Kind, Status } from "./rows.js" */

export const KINDS = /** @type {const} */ ([
  "terminal",
  "read",
  "edit",
  "search",
  "code",
  "knowledge",
  "handbook",
  "question",
  "web",
  "subtask",
  "skill",
  "plan",
  "todo",
  "workflow",
  "automation",
  "tool",
]);
/** @type {Status[]} */
const STATUSES = ["pending", "ok", "failed", "error"];
const FIRST_ACTION_MARK = "0".charCodeAt(0);
const MESSAGE_MARKS = { user: "u", assistant: "v", system: "w" };

export const HOUSEKEEPING = "x";
/** Stands for a row of which nothing has been loaded yet. */
export const UNKNOWN = " ";

/** @param {Status} status */
export const isRed = (status) => status === "failed" || status === "error";

/** @type {{kind: Kind, status: Status, red: boolean}[]} */
const ACTIONS = KINDS.flatMap((kind) => STATUSES.map((status) => ({ kind, status, red: isRed(status) })));

/**
 * @param {string} mark
 * @returns {(typeof ACTIONS)[number] | undefined} Undefined for a mark that is no action's.
 */
export function actionOf(mark) {
  const index = mark.charCodeAt(0) - FIRST_ACTION_MARK;
  return index >= 0 && index < ACTIONS.length ? ACTIONS[index] : undefined;
}

/** @param {FeedRow} row */
export function markOf(row) {
  if (row.type === "message") return row.housekeeping ? HOUSEKEEPING : MESSAGE_MARKS[row.role];
  const index = KINDS.indexOf(row.kind) * STATUSES.length + STATUSES.indexOf(row.hidden ? "failed" : row.status);
  return String.fromCharCode(FIRST_ACTION_MARK + index);
}
