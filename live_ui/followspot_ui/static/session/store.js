// All that the page knows of one session. It touches neither the DOM nor the network.

import { markOf, UNKNOWN } from "../lib/marks.js";

/** @import { ActionRow, FeedRow, FileRow, SessionFrame, SessionRow, TurnRow } from "../lib/rows.js" */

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
  /** Each goes up when that part changes, so that what is derived from it need not be worked out on every paint. */
  versions = { feed: 0, files: 0, children: 0 };

  /** @param {SessionFrame} frame */
  apply({ session, actions = [], messages = [], turns = [], files = [], children = [] }) {
    this.session = session ?? this.session;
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

  /** @param {number} position */
  actionAt(position) {
    const row = this.rows.get(position);
    return row?.type === "action" ? row : undefined;
  }

  /**
   * The subagent that an action started. Either of the two may be the one that names the other.
   * @param {ActionRow} action
   */
  childOf(action) {
    if (action.child_id) return this.children.get(action.child_id);
    for (const child of this.children.values()) if (child.parent_call_id === action.id) return child;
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
