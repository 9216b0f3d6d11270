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
  #restMs;

  /**
   * @param {(wish: Wish, signal: AbortSignal) => Promise<void>} load Must not reject.
   * @param {number} [restMs] A wait after every request, for what is asked for far more often than it changes.
   */
  constructor(load, restMs = 0) {
    this.#load = load;
    this.#restMs = restMs;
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
      const pauseMs = Math.max(this.#restMs, this.#next ? PAUSE_MS : 0);
      if (pauseMs > 0) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    if (this.#running === mine) this.#running = undefined;
  }
}
