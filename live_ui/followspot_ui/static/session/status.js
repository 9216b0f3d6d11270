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
  const words = action.exit_code === null ? t("status.done") : exitCode(action.exit_code);
  if (action.status === "failed" || action.hidden) return { state: "red", sign: "cross", words };
  // Green would claim that the command or its check succeeded, and nobody has said so.
  const isUnknown =
    (action.kind === "terminal" && action.exit_code === null) ||
    action.checks?.some(({ outcome }) => outcome === "unknown");
  return isUnknown ? { state: "plain", sign: "dash", words } : { state: "ok", sign: "check", words };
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
  if (action.hidden) {
    const hidden = h("span", { class: "badge", "data-state": state }, icon(sign), t("hidden"));
    return [h("span", { class: "badge status" }, words), hidden];
  }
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
  const usual = (action.status === "ok" && !action.hidden) || state === "running";
  return h(
    "span",
    { class: "status-sign", "data-state": state, title: words },
    h("span", { class: usual ? "spoken-only" : action.hidden ? "untrue" : null }, words),
    timed && stopwatch(action.time),
    icon(sign),
  );
}
