// A list that the API gives in pages, newest first, and that the live feed does not carry.

const PAUSE_MS = 1000;

/**
 * Holds the pages down to some row, and reads them all again when they may have changed.
 * @template {{id: string, time: number}} Row
 */
export class PagedRows {
  /** @type {Row[]} Pages overlap when rows come between two requests. */
  rows = [];
  /** @type {string | null} The page after these. */
  next = "0";
  /** @type {unknown} Why the last read failed, if it did. */
  error;
  /** True during a read and for a moment after, so that a stream of news does not become one of requests. */
  busy = false;

  /** @type {AbortController | undefined} */
  #reading;
  #read;
  #onChange;
  #signal;

  /**
   * @param {(page: string, signal: AbortSignal) => Promise<{rows: Row[], next: string | null}>} read
   * @param {() => void} onChange
   * @param {AbortSignal} signal
   */
  constructor(read, onChange, signal) {
    this.#read = read;
    this.#onChange = onChange;
    this.#signal = signal;
  }

  /** Adds the next page, unless it is on its way. */
  more() {
    if (!this.#reading) this.#load(this.rows, this.next);
  }

  /** @param {Row} [reach] The row to read down to. Without it, one page is read. */
  reload(reach) {
    this.#load([], "0", reach);
  }

  /** @type {(rows: Row[], page: string | null, reach?: Row) => Promise<void>} */
  async #load(rows, page, reach) {
    this.#reading?.abort();
    const own = new AbortController();
    this.#reading = own;
    this.busy = true;
    try {
      while (page !== null) {
        const answer = await this.#read(page, AbortSignal.any([this.#signal, own.signal]));
        [rows, page] = [[...rows, ...answer.rows], answer.next];
        if (answer.rows.some(({ id, time }) => !reach || id === reach.id || time < reach.time)) break;
      }
      [this.rows, this.next, this.error] = [rows, page, undefined];
    } catch (error) {
      if (own.signal.aborted || this.#signal.aborted) return;
      this.error = error;
    }
    this.#reading = undefined;
    this.#onChange();
    setTimeout(() => {
      this.busy = this.#reading !== undefined;
      this.#onChange();
    }, PAUSE_MS);
  }
}
