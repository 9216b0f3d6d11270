// What the server says of itself. A live feed can stay open while nothing gets through, so the page also asks.

import { getJson } from "./api.js";

/**
 * @typedef {object} ServerStatus
 * @property {"main" | "view"} role
 * @property {string | null} trouble
 * @property {Sources | null} sources
 * @property {{trouble: string | null} | null} archive
 * @property {{days: number | null, mb: number, archive_mb: number | null}} keep
 * @property {{by_age: number, by_budget: number, last: number | null}} [swept]
 */

/**
 * @typedef {object} Sources
 * @property {{path: string, agent: string | null, exists: boolean}[]} roots
 * @property {number} importing
 * @property {Record<"files_done" | "files_total" | "bytes_done" | "bytes_total", number>} imported
 */

const POLL_MS = 5000;
const NEWS_COUNTS_MS = 10_000;
const POLL_WITH_NEWS_MS = 30_000;

const answers = new EventTarget();
/** @type {ServerStatus | undefined} */
let status;
let lastNews = Number.NEGATIVE_INFINITY;
let lastAsked = 0;

/** A new object after each answer, and undefined before the first. */
export const serverStatus = () => status;

export const mayChange = () => status?.role === "main";

/**
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onServerStatus(listener, signal) {
  answers.addEventListener("answer", listener, { signal });
}

/** An event has got through, so the page asks less often for a while. Other sources may still be stuck. */
export function noteNews() {
  lastNews = performance.now();
}

export function pollServerStatus() {
  const ask = async () => {
    lastAsked = performance.now();
    // A trouble that the server can no longer confirm may be over. The header tells of the lost connection instead.
    status = await getJson("api/v1/status", {}, AbortSignal.timeout(2 * POLL_MS)).catch(
      () => status && { ...status, trouble: null },
    );
    answers.dispatchEvent(new Event("answer"));
  };
  const askIfSeen = () => document.hidden || ask();
  const canWait = () =>
    status?.trouble === null && performance.now() < Math.min(lastNews + NEWS_COUNTS_MS, lastAsked + POLL_WITH_NEWS_MS);
  setInterval(() => canWait() || askIfSeen(), POLL_MS);
  document.addEventListener("visibilitychange", askIfSeen);
  ask();
}
