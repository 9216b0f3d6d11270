// Keeps the model in step with the server, for the filters in the address.

import { getJson, RequestFailed } from "../lib/api.js";
import { openLive } from "../lib/live-socket.js";
import { FleetModel } from "./model.js";
import { filtered } from "./query.js";

/** @import { Connection } from "../lib/live-socket.js" */
/** @import { Facets } from "./frames.js" */
/** @import { Window } from "./session-list.js" */

const FACETS_MS = 10_000;

export class Feed {
  model = new FleetModel();
  /** @type {Facets | undefined} */
  facets;
  /** @type {RequestFailed | undefined} Why the server will not take the filters. */
  refusal;
  /** The model is still that of the filters before. */
  isStale = true;
  /** Goes up with each one, so that what failed to load meanwhile is asked for again. */
  connections = 0;

  #route = filtered("api/v1/live");
  #life = new AbortController();
  /** @type {ReturnType<typeof openLive> | undefined} */
  #socket;
  #window;
  #listener;

  /**
   * @param {Window} window
   * @param {{onChange: () => void, onConnection: (connection: Connection) => void, signal: AbortSignal}} listener
   */
  constructor(window, listener) {
    this.#window = window;
    this.#listener = listener;
    const timer = setInterval(() => document.hidden || this.#readFacets(), FACETS_MS);
    listener.signal.addEventListener("abort", () => {
      clearInterval(timer);
      this.#life.abort();
    });
  }

  /** Connects anew, with the filters that the address has now. */
  open() {
    const isFirst = !this.#socket;
    this.#life.abort();
    this.#life = new AbortController();
    this.#route = filtered("api/v1/live");
    this.isStale = true;
    this.refusal = undefined;
    this.#socket = undefined;
    this.show(this.#window);
    this.#socket = openLive(this.#route, {
      signal: this.#life.signal,
      onFrame: (frame) => {
        this.model.apply(frame);
        this.isStale = false;
        this.#listener.onChange();
      },
      onConnection: (connection) => {
        if (connection === "live") {
          this.connections++;
          this.show(this.#window);
          this.#listener.onChange();
        }
        if (connection !== "connecting" || isFirst) this.#listener.onConnection(connection);
      },
    });
    this.#readFacets();
  }

  /** @param {Window} window */
  show(window) {
    this.#window = window;
    // The route is read again for each attempt to connect.
    this.#route.searchParams.set("page", String(window.start));
    this.#route.searchParams.set("limit", String(window.limit));
    this.#socket?.send(window);
  }

  /** It also finds a mistake in the address, of which a websocket could only say that it failed. */
  async #readFacets() {
    const life = this.#life;
    try {
      const { facets } = await getJson(filtered("api/v1/fleet"), {}, life.signal);
      this.facets = facets;
    } catch (error) {
      if (!(error instanceof RequestFailed) || error.status !== 400) return;
      this.refusal = error;
      life.abort();
    }
    this.#listener.onChange();
  }
}
