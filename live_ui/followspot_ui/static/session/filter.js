// Which rows the feed shows, judged from their marks so that they need not be loaded.

import { actionOf, KINDS } from "../lib/marks.js";

/** @import { SessionStore } from "./store.js" */

const ONLY = /** @type {const} */ (["failing", "risky"]);

/** @type {(action: import("../lib/rows.js").ActionRow, only: (typeof ONLY)[number]) => boolean} */
const isOnly = ({ failure, risky }, only) => (only === "failing" ? failure === "standing" : Boolean(risky));

export class Filter {
  /** @type {Set<number> | undefined} The rows that the server found. Undefined until it has answered. */
  found;
  /** @type {import("../search/session-hits.js").SessionHits | undefined} The rows whose whole text has the phrase. */
  hits;
  /** @type {WeakMap<import("../lib/rows.js").FeedRow, boolean>} */
  #matches = new WeakMap();

  /** @param {URLSearchParams} query */
  constructor(query) {
    this.kind = KINDS.find((kind) => kind === query.get("kind"));
    this.red = query.get("red") === "1";
    this.only = ONLY.find((only) => only === query.get("only"));
    this.text = query.get("q") ?? "";
  }

  get active() {
    return Boolean(this.kind || this.red || this.isSearch);
  }

  /** Whether it takes more than marks to judge the rows. */
  get isSearch() {
    return Boolean(this.text || this.only);
  }

  /** @param {Filter} other */
  equals(other) {
    return this.kind === other.kind && this.red === other.red && this.only === other.only && this.text === other.text;
  }

  /**
   * @param {SessionStore} store
   * @param {number} position
   */
  admits(store, position) {
    const action = actionOf(store.marks[position]);
    if (this.kind && action?.kind !== this.kind) return false;
    if (this.red && !action?.red && !store.subagentsAt(position).some(({ red }) => red > 0)) return false;
    if (!this.isSearch) return true;
    if (this.only === "failing" && !this.text && store.troubleIn(store.subagentsAt(position)).failing) return true;
    const row = store.rows.get(position);
    if (this.hits?.found.has(position) && (!this.only || (row?.type === "action" && isOnly(row, this.only))))
      return true;
    return row ? this.#holds(row) : this.found?.has(position) === true;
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
   * The same test as in routes/page_data.py.
   * @param {import("../lib/rows.js").FeedRow} row
   */
  #holds(row) {
    if (!this.#matches.has(row)) {
      const words = row.type === "message" ? row.text : [row.tool, row.object, row.gist, row.error].join("\n");
      const isWanted = !this.only || (row.type === "action" && isOnly(row, this.only));
      this.#matches.set(row, isWanted && words.toLowerCase().includes(this.text.toLowerCase()));
    }
    return this.#matches.get(row) === true;
  }
}
