// The server's time, which events are stamped with. A phone's own clock may be minutes off.

import { h } from "./dom.js";
import { duration } from "./format.js";

export const DAY = 86400;

let ahead = 0;

export const now = () => Date.now() / 1000 + ahead;

/** @param {number} serverTime */
export function setClock(serverTime) {
  ahead = serverTime - Date.now() / 1000;
}

/** @param {number} since */
const timeSince = (since) => duration(Math.floor(now() - since));

/**
 * An element that keeps showing how long ago a moment was.
 * @param {number} since
 */
export function stopwatch(since) {
  return h("span", { "data-since": since }, timeSince(since));
}

export function runStopwatches() {
  setInterval(() => {
    for (const element of document.querySelectorAll("[data-since]")) {
      element.textContent = timeSince(Number(element.getAttribute("data-since")));
    }
  }, 1000);
}

/**
 * Whether a session may still go on. One that was killed never says so, and a day of silence is taken for that.
 * @param {import("./rows.js").SessionRow | null} session
 */
export function isAlive(session) {
  if (!session || session.state === "ended" || session.state === "idle") return false;
  return now() - (session.updated ?? 0) < DAY;
}
