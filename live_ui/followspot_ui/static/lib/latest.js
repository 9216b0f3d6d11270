// Loading something that may change faster than it loads.

const PAUSE_MS = 60;

/**
 * Keeps one request in flight. Of those asked for meanwhile only the last is made, so replies come in order.
 * @template Wish
 */
export class Latest {
  /** @type {{wish: Wish} | undefined} */
  #next;
  /** @type {AbortController | undefined} */
  #running;
  #load;
  #pauseMs;

  /**
   * @param {(wish: Wish, signal: AbortSignal) => Promise<void>} load Must not reject.
   * @param {number} [pauseMs] Between two requests.
   */
  constructor(load, pauseMs = PAUSE_MS) {
    this.#load = load;
    this.#pauseMs = pauseMs;
  }

  /**
   * @param {Wish} wish
   * @param {{urgent?: boolean}} [options] An urgent wish aborts the request in flight instead of waiting for it.
   */
  async ask(wish, { urgent = false } = {}) {
    this.#next = { wish };
    if (this.#running && !urgent) return;
    this.#running?.abort();
    const mine = new AbortController();
    this.#running = mine;
    while (this.#next && !mine.signal.aborted) {
      const { wish: current } = this.#next;
      this.#next = undefined;
      await this.#load(current, mine.signal);
      if (this.#next) await new Promise((resolve) => setTimeout(resolve, this.#pauseMs));
    }
    if (this.#running === mine) this.#running = undefined;
  }
}
