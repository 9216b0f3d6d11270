// The session page's state, and everything that a person or the server can do to it. The views only draw it.

import { openLive } from "../lib/live-socket.js";
import { currentQuery, navigate, onNavigate, sessionAddress, setQuery } from "../lib/router.js";
import { noteNews } from "../lib/server-status.js";
import { SessionHits } from "../search/session-hits.js";
import { Filter } from "./filter.js";
import { Loader, pageRoute } from "./loader.js";
import { SessionStore } from "./store.js";

const FAMILY_POLL_MS = 5000;

export class Controller {
  store = new SessionStore();
  filter = new Filter(currentQuery());
  /** @type {"loading" | "awaited" | "shown" | "gone"} A session is awaited until its first event. */
  phase = "loading";
  /** Goes up whenever the selected action should be brought into view. */
  reveals = 0;
  /** Goes up when a lost connection heals, so that what failed to load meanwhile is asked for again. */
  reconnections = 0;

  #storeLife = new AbortController();
  #searchLife = new AbortController();
  /** @type {number | undefined} A position that was picked, while its row is on the way. */
  #goal;

  /**
   * @param {string} id
   * @param {import("./follow.js").Follow} follow
   * @param {() => void} changed
   */
  constructor(id, follow, changed) {
    this.id = id;
    this.follow = follow;
    this.changed = changed;
    this.loader = new Loader(id, this.store, changed, this.#storeLife.signal);
  }

  /**
   * Keeps up with the address and with the server, until the view is left.
   * @param {import("../main.js").Stage} stage
   */
  start({ header, signal }) {
    this.#readAddress();
    onNavigate(() => {
      this.#readAddress();
      this.changed();
    }, signal);
    signal.addEventListener("abort", () => this.#storeLife.abort());
    // No frame tells of a red action two generations down.
    const timer = setInterval(() => document.hidden || this.loader.readFamily(), FAMILY_POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    let isFirst = true;
    openLive(pageRoute(this.id, "live"), {
      signal,
      first: takeServedSnapshot(),
      onConnection: (connection) => {
        header.showConnection(connection);
        if (connection === "live" && !isFirst) this.reconnections++;
        isFirst &&= connection === "connecting";
        this.changed();
      },
      onFrame: (frame) => this.#take(frame),
    });
  }

  /** The selected action's position, or -1 if there is none or its place is not known yet. */
  get position() {
    const { store, follow } = this;
    if (follow.active) return this.filter.nextAction(store, store.marks.length, -1);
    return store.actions.get(follow.picked ?? "")?.position ?? -1;
  }

  get selectedId() {
    return this.follow.picked ?? this.store.actionAt(this.position)?.id ?? null;
  }

  /**
   * @param {string} id
   * @param {{replace?: boolean}} [options]
   */
  pick(id, options) {
    this.reveals++;
    setQuery({ action: id, tab: null, file: null }, options);
    this.changed();
  }

  /**
   * @param {number} position
   * @param {{replace?: boolean}} [options]
   */
  async pickAt(position, options) {
    this.#goal = position;
    if (!this.store.rows.has(position)) await this.loader.rows([position]);
    if (this.#goal !== position) return;
    this.#goal = undefined;
    const action = this.store.actionAt(position);
    if (action) this.pick(action.id, options);
  }

  /**
   * Picks the next or the previous action. Red ones go round, so that either key finds the only one.
   * @param {1 | -1} step
   * @param {{red?: boolean}} [only]
   */
  step(step, only = {}) {
    const { store, filter } = this;
    const hasFamily = store.children.size > 0 || store.session?.parent_id;
    if (only.red && hasFamily && !filter.kind && !filter.isSearch) return this.#stepInFamily(step);
    let next = filter.nextAction(store, this.#goal ?? this.position, step, only);
    if (next < 0 && only.red) next = filter.nextAction(store, step > 0 ? -1 : store.marks.length, step, only);
    if (next >= 0) this.pickAt(next, { replace: !only.red && !this.follow.active });
  }

  /** @param {string | null} [id] The action to stay on. */
  pause(id = this.selectedId) {
    if (!this.follow.active) return;
    this.follow.pause(id, this.store.session?.counts.actions);
    setQuery({ action: id }, { replace: true });
    this.changed();
  }

  resume() {
    this.follow.resume();
    setQuery({ action: null });
    this.changed();
  }

  toggleFollow() {
    if (this.follow.active) this.pause();
    else this.resume();
  }

  /** @param {1 | -1} step */
  #stepInFamily(step) {
    this.loader.nextRed(this.position, step, (red) => {
      if (red?.session_id === this.id) this.pick(red.action_id);
      else if (red) navigate(sessionAddress(red.session_id, { action: red.action_id, red: currentQuery().get("red") }));
    });
  }

  /** @param {import("../lib/rows.js").SessionFrame} frame */
  #take(frame) {
    if (frame.type === "snapshot") this.#startOver();
    else if (frame.type !== "update") return;
    const verdictBefore = this.store.session?.verdict;
    this.store.apply(frame);
    const begins = frame.type === "snapshot" || this.phase !== "shown";
    if (this.store.session) this.phase = "shown";
    else this.phase = this.phase === "shown" || this.phase === "gone" ? "gone" : "awaited";
    if (begins && this.store.session) {
      this.loader.fillIn();
      this.#search();
    } else this.filter.hits?.update();
    if (begins || frame.has_ruled || verdictBefore !== this.store.session?.verdict) this.loader.readVerdict();
    this.loader.readFamily();
    if (frame.type === "update") noteNews();
    this.changed();
  }

  #startOver() {
    this.#storeLife.abort();
    this.#storeLife = new AbortController();
    this.store = new SessionStore();
    this.loader = new Loader(this.id, this.store, this.changed, this.#storeLife.signal);
  }

  #readAddress() {
    const query = currentQuery();
    const picked = query.get("action");
    if (picked !== this.follow.picked) {
      this.reveals++;
      if (picked === null) this.follow.resume();
      else this.follow.pause(picked, this.store.session?.counts.actions);
    }
    const filter = new Filter(query);
    if (filter.equals(this.filter)) return;
    this.filter = filter;
    this.#search();
  }

  #search() {
    const { filter } = this;
    this.#searchLife.abort();
    this.#searchLife = new AbortController();
    if (!filter.isSearch) return;
    if (filter.text.trim()) {
      const signal = AbortSignal.any([this.#storeLife.signal, this.#searchLife.signal]);
      filter.hits = new SessionHits(this.id, filter.text, this.changed, signal);
      filter.hits.update();
    }
    this.loader.search(filter, (positions) => {
      filter.found = new Set(positions);
    });
  }
}

/** The server puts one in the page. It is of the session that the page was opened at, so it serves only once. */
function takeServedSnapshot() {
  const holder = document.querySelector("meta[name=snapshot]");
  holder?.remove();
  return JSON.parse(holder?.getAttribute("content") || "null");
}
