// Fetches what a snapshot leaves out: at once what is small, and rows only when they are wanted.

import { getJson, pages, path, RequestFailed } from "../lib/api.js";
import { Latest } from "../lib/latest.js";

const ROWS_AT_ONCE = 200;
const RETRY_MS = 2000;
const VERDICT_REST_MS = 300;
const FAMILY_REST_MS = 1500;
/** A message with none of these reads the same as plain text, and costs no request. */
const MARKDOWN_SIGNS = /[`*_[\]<>#|~\\&]|^\s*([-+=]|\d+[.)])|^( {4}|\t)/m;

/**
 * The address of one of the page's own routes for a session.
 * @param {string} sessionId
 * @param {string} route
 */
export const pageRoute = (sessionId, route) => `${path`page/sessions/${sessionId}`}/${route}`;

/** Serves one store, until `signal` aborts. */
export class Loader {
  /** @type {number[]} */
  #wanted = [];
  #busy = false;
  /** @type {Latest<void>} */
  #verdict = new Latest(() => {
    const route = path`api/v1/sessions/${this.#id}/verdict`;
    return this.#persist(async () => this.#store.takeReport(await getJson(route, {}, this.#signal)));
  }, VERDICT_REST_MS);
  /** @type {Latest<void>} */
  #family = new Latest(
    () => this.#persist(async () => this.#store.takeFamily(await this.#get("family"))),
    FAMILY_REST_MS,
  );
  #id;
  #store;
  #onLoad;
  #signal;

  /**
   * @param {string} id
   * @param {import("./store.js").SessionStore} store
   * @param {() => void} onLoad
   * @param {AbortSignal} signal
   */
  constructor(id, store, onLoad, signal) {
    this.#id = id;
    this.#store = store;
    this.#onLoad = onLoad;
    this.#signal = signal;
  }

  fillIn() {
    const store = this.#store;
    const counts = store.session?.counts;
    if (!counts) return;
    if (store.rows.size < counts.feed) {
      this.#persist(async () => store.offerOutline((await this.#get("outline")).outline));
    }
    if (!store.turns[1] && counts.turns > 0) this.#list("turns", (turns) => store.offerTurns(turns));
    if (store.files.size < counts.files) this.#list("files", (files) => store.offerFiles(files));
    if (store.children.size > 0) this.#persist(async () => store.offerChildren((await this.#get("children")).children));
  }

  readVerdict() {
    if (this.#store.session) this.#verdict.ask();
  }

  readFamily() {
    const { session, children, startedBy } = this.#store;
    if (children.size > 0 || (session?.parent_id && startedBy === null)) this.#family.ask();
  }

  /**
   * @param {number} from A position.
   * @param {1 | -1} step
   * @param {(red: import("../lib/rows.js").ActionRef | null) => void} onFound It may be in any session of the family.
   */
  nextRed(from, step, onFound) {
    return this.#persist(async () => onFound(await this.#get("next-red", { from, back: step < 0 ? 1 : null })));
  }

  /**
   * Replaces the last wish, so that rows which were only scrolled past are never fetched.
   * @param {number[]} positions
   */
  async want(positions) {
    this.#wanted = positions;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#wanted.length > 0) {
      const missing = this.#wanted.filter((position) => this.#lacks(position));
      this.#wanted = [];
      if (missing.length > 0) await this.rows(missing.slice(0, ROWS_AT_ONCE));
    }
    this.#busy = false;
  }

  /** @param {number[]} positions */
  rows(positions) {
    return this.#persist(async () => {
      const { rows, prose } = await this.#get("rows", { at: positions.join() });
      this.#store.offerRows(rows);
      for (const [position, tree] of Object.entries(prose)) this.#store.prose.set(Number(position), tree);
    });
  }

  /**
   * @param {import("./filter.js").Filter} filter
   * @param {(positions: number[]) => void} onFound
   */
  search({ text, only }, onFound) {
    return this.#persist(async () => onFound((await this.#get("search", { q: text, only })).positions));
  }

  /** @param {number} position */
  #lacks(position) {
    const row = this.#store.rows.get(position);
    if (row?.type !== "message") return !row;
    return !row.housekeeping && !this.#store.prose.has(position) && MARKDOWN_SIGNS.test(row.text);
  }

  /**
   * @param {"turns" | "files"} name
   * @param {(rows: any[]) => void} offer
   */
  #list(name, offer) {
    return this.#persist(async () => {
      for await (const page of pages(`${path`api/v1/sessions/${this.#id}`}/${name}`, this.#signal)) offer(page[name]);
    });
  }

  /**
   * @param {string} route
   * @param {import("../lib/api.js").Query} [query]
   */
  #get(route, query) {
    return getJson(pageRoute(this.#id, route), query, this.#signal);
  }

  /**
   * Tries until the server answers. The header already says when it does not.
   * @param {() => Promise<void>} load
   */
  async #persist(load) {
    while (!this.#signal.aborted) {
      try {
        await load();
        return this.#onLoad();
      } catch (error) {
        if (error instanceof RequestFailed && error.status >= 400 && error.status < 500) return;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}
