// All that the page knows of one session. It touches neither the DOM nor the network.

import { markOf, UNKNOWN } from "../lib/marks.js";

/** @import { ActionRow, FeedRow, FileRow, SessionFrame, SessionRow, TurnRow } from "../lib/rows.js" */

/**
 * @typedef {object} Subagent
 * @property {string} id
 * @property {number} red
 * @property {import("../lib/rows.js").Cost | null} cost
 * @property {string} child_id The session's own child that it is, or is below.
 * @property {number | null} position Of the action that started that child.
 */

/**
 * A snapshot makes a new store, and updates change it. What is fetched is only *offered*: it fills holes and
 * never replaces a row, since a reply may be older than an update that overtook it.
 */
export class SessionStore {
  /** @type {SessionRow | null} */
  session = null;
  /** @type {string[]} One for every position of the feed, loaded or not. */
  marks = [];
  /** @type {Set<string>} Every mark that has occurred, which tells the session's kinds without a pass over it. */
  seenMarks = new Set();
  /** @type {Map<number, FeedRow>} By position. */
  rows = new Map();
  /** @type {Map<string, ActionRow>} */
  actions = new Map();
  /** @type {Map<number, import("../bodies/types.js").Prose>} Messages' Markdown, by position. */
  prose = new Map();
  /** @type {(TurnRow | undefined)[]} By number. */
  turns = [];
  /** @type {Map<string, FileRow>} */
  files = new Map();
  /** @type {Map<string, SessionRow>} */
  children = new Map();
  /** @type {import("../lib/rows.js").VerdictReport | undefined} */
  report;
  /** @type {Subagent[]} At any depth. */
  subagents = [];
  /** @type {string | null} The parent's action that started this session. */
  startedBy = null;
  /** @type {Map<number | null, Subagent[]>} By the position of the action that they are under. */
  #under = new Map();
  /** Each goes up when that part changes, so that what is derived from it need not be worked out on every paint. */
  versions = { feed: 0, files: 0, children: 0 };

  /** @param {SessionFrame} frame */
  apply({ session, actions = [], messages = [], turns = [], files = [], children = [] }) {
    if (session) this.session = /** @type {SessionRow} */ ({ ...this.session, ...session });
    this.#grow(this.session?.counts.feed ?? 0);
    for (const row of [...actions, ...messages]) this.#put(row);
    for (const turn of turns) this.turns[turn.id] = turn;
    for (const file of files) this.files.set(file.path, file);
    for (const child of children) this.children.set(child.id, child);
    this.versions.feed += turns.length;
    this.versions.files += files.length;
    this.versions.children += children.length;
  }

  /** @param {string} outline */
  offerOutline(outline) {
    const length = Math.min(outline.length, this.marks.length);
    for (let position = 0; position < length; position++) {
      if (this.marks[position] === UNKNOWN) this.marks[position] = outline[position];
      this.seenMarks.add(outline[position]);
    }
    this.versions.feed++;
  }

  /** @param {FeedRow[]} rows */
  offerRows(rows) {
    for (const row of rows) if (!this.rows.has(row.position)) this.#put(row);
  }

  /** @param {TurnRow[]} turns */
  offerTurns(turns) {
    for (const turn of turns) this.turns[turn.id] ??= turn;
    this.versions.feed++;
  }

  /** @param {FileRow[]} files */
  offerFiles(files) {
    for (const file of files) if (!this.files.has(file.path)) this.files.set(file.path, file);
    this.versions.files++;
  }

  /** @param {SessionRow[]} children */
  offerChildren(children) {
    for (const child of children) if (!this.children.has(child.id)) this.children.set(child.id, child);
    this.versions.children++;
  }

  /** @param {import("../lib/rows.js").VerdictReport} report */
  takeReport(report) {
    if (JSON.stringify(report) === JSON.stringify(this.report)) return;
    this.report = report;
    this.versions.feed++;
  }

  /** @param {{started_by: string | null, subagents: Subagent[]}} family */
  takeFamily({ started_by, subagents }) {
    this.startedBy = started_by;
    if (JSON.stringify(subagents) === JSON.stringify(this.subagents)) return;
    this.subagents = subagents;
    this.#under = new Map();
    for (const one of subagents) this.#under.set(one.position, [...this.subagentsAt(one.position), one]);
    this.versions.feed++;
    this.versions.children++;
  }

  /** @param {number | null} position */
  subagentsAt(position) {
    return this.#under.get(position) ?? [];
  }

  /** @param {Subagent[]} subagents How many red actions they have, and how many failures that are not fixed. */
  troubleIn(subagents) {
    const isTheirs = (/** @type {{session_id: string}} */ run) => subagents.some(({ id }) => id === run.session_id);
    return {
      red: subagents.reduce((sum, { red }) => sum + red, 0),
      failing: this.report?.standing.filter(isTheirs).length ?? 0,
    };
  }

  /** @param {number} position */
  actionAt(position) {
    const row = this.rows.get(position);
    return row?.type === "action" ? row : undefined;
  }

  /**
   * The subagents that an action started. Either may name the other, or the server may have matched them.
   * @param {ActionRow} action
   */
  childrenOf(action) {
    const ids = [action.child_id, ...this.subagentsAt(action.position).map(({ child_id }) => child_id)];
    return [...this.children.values()].filter(
      ({ id, parent_call_id }) => ids.includes(id) || parent_call_id === action.id,
    );
  }

  /**
   * The first position of a turn, and the one after its last.
   * @param {number} number
   * @returns {[number, number]}
   */
  extentOf(number) {
    return [this.turns[number]?.position ?? 0, this.turns[number + 1]?.position ?? this.marks.length];
  }

  /** @param {FeedRow} row */
  #put(row) {
    this.#grow(row.position + 1);
    this.rows.set(row.position, row);
    this.marks[row.position] = markOf(row);
    this.seenMarks.add(this.marks[row.position]);
    if (row.type === "action") this.actions.set(row.id, row);
    this.versions.feed++;
  }

  /** @param {number} length */
  #grow(length) {
    if (this.marks.length < length) this.versions.feed++;
    while (this.marks.length < length) this.marks.push(UNKNOWN);
  }
}
