// An action's status as a sign and words, so that it never rests on colour alone.

import { isAlive, stopwatch } from "../lib/clock.js";
import { h } from "../lib/dom.js";
import { exitCode } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { t } from "../texts/common.js";

/** @import { ActionRow } from "../lib/rows.js" */
/** @import { SessionStore } from "./store.js" */

/**
 * @typedef {object} Look
 * @property {"ok" | "red" | "running" | "waiting" | "plain"} state
 * @property {import("../lib/icons.js").IconName} sign
 * @property {string} words
 * @property {boolean} [timed] It is still going on.
 */

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 * @returns {Look}
 */
export function lookOf(action, store) {
  if (action.status === "pending") return pendingLook(action, store);
  if (action.status === "error") return { state: "red", sign: "warning", words: t("status.error") };
  if (action.exit_code !== null) {
    const words = exitCode(action.exit_code);
    return action.status === "ok" ? { state: "ok", sign: "check", words } : { state: "red", sign: "cross", words };
  }
  if (action.kind !== "terminal") return { state: "ok", sign: "check", words: t("status.done") };
  // Green would claim that the command succeeded, and nobody has said so.
  return { state: "plain", sign: "dash", words: t("status.done") };
}

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 * @returns {Look}
 */
function pendingLook(action, { session, turns }) {
  if (!isAlive(session) || turns[action.turn]?.ended) {
    return { state: "plain", sign: "ring", words: t("status.abandoned") };
  }
  if (action.waiting) return { state: "waiting", sign: "pause", words: t("status.permission"), timed: true };
  const words = t("status.pending");
  if (action.kind === "question" || action.kind === "plan")
    return { state: "waiting", sign: "pause", words, timed: true };
  if (session?.state === "silent") return { state: "plain", sign: "clock", words, timed: true };
  return { state: "running", sign: "spinner", words, timed: true };
}

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
export function statusBadge(action, store) {
  const { state, sign, words, timed } = lookOf(action, store);
  return h(
    "span",
    { class: "badge status", "data-state": state },
    icon(sign),
    h("span", {}, words, timed && [" · ", stopwatch(action.time)]),
  );
}

/**
 * The status in a list, where the usual outcomes are only a sign.
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
export function statusSign(action, store) {
  const { state, sign, words, timed } = lookOf(action, store);
  const usual = action.status === "ok" || state === "running";
  return h(
    "span",
    { class: "status-sign", "data-state": state, title: words },
    h("span", { class: usual ? "spoken-only" : null }, words),
    timed && stopwatch(action.time),
    icon(sign),
  );
}
