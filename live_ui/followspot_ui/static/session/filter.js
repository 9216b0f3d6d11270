// Which rows the feed shows, judged from their marks so that they need not be loaded.

import { actionOf, KINDS } from "../lib/marks.js";

/** @import { SessionStore } from "./store.js" */

export class Filter {
  /** @type {Set<number> | undefined} Where the server found the text. Undefined until it has answered. */
  found;
  /** @type {WeakMap<import("../lib/rows.js").FeedRow, boolean>} */
  #verdicts = new WeakMap();

  /** @param {URLSearchParams} query */
  constructor(query) {
    this.kind = KINDS.find((kind) => kind === query.get("kind"));
    this.red = query.get("red") === "1";
    this.text = query.get("q") ?? "";
  }

  get active() {
    return Boolean(this.kind || this.red || this.text);
  }

  /** @param {Filter} other */
  equals(other) {
    return this.kind === other.kind && this.red === other.red && this.text === other.text;
  }

  /**
   * @param {SessionStore} store
   * @param {number} position
   */
  admits(store, position) {
    const action = actionOf(store.marks[position]);
    if (this.kind && action?.kind !== this.kind) return false;
    if (this.red && !action?.red) return false;
    if (!this.text) return true;
    const row = store.rows.get(position);
    return row ? this.#holdsText(row) : this.found?.has(position) === true;
  }

  /**
   * The nearest admitted action after `from`, or before it; -1 if there is none.
   * @param {SessionStore} store
   * @param {number} from
   * @param {1 | -1} step
   * @param {{red?: boolean}} [only]
   */
  nextAction(store, from, step, { red = false } = {}) {
    for (let position = from + step; position >= 0 && position < store.marks.length; position += step) {
      const action = actionOf(store.marks[position]);
      if (action && (action.red || !red) && this.admits(store, position)) return position;
    }
    return -1;
  }

  /**
   * The same words that page_api.py searches.
   * @param {import("../lib/rows.js").FeedRow} row
   */
  #holdsText(row) {
    if (!this.#verdicts.has(row)) {
      const words = row.type === "message" ? row.text : [row.tool, row.object, row.error].join("\n");
      this.#verdicts.set(row, words.toLowerCase().includes(this.text.toLowerCase()));
    }
    return this.#verdicts.get(row) === true;
  }
}
