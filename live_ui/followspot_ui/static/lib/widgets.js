// Small pieces that every view uses, so that the same thing looks the same everywhere.

import { t } from "../texts/common.js";
import { agentText, filePath, visible } from "./agent-text.js";
import { RequestFailed } from "./api.js";
import { h } from "./dom.js";
import { compactNumber, dollars, number } from "./format.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
/** @import { ActionRow, SessionRow, SessionState } from "./rows.js" */

/** @type {Record<SessionState, IconName>} */
const STATE_ICONS = { running: "spinner", waiting: "pause", idle: "ring", silent: "clock", ended: "stop" };

/** @param {SessionRow} session */
export const sessionName = (session) => session.title || session.prompt || session.id;

/** @param {SessionState} state */
export function stateBadge(state) {
  return h("span", { class: "badge", "data-state": state }, icon(STATE_ICONS[state]), t(`state.${state}`));
}

/** @param {{added: number, removed: number}} counts */
export function lineCounts({ added, removed }) {
  return h(
    "span",
    { class: "line-counts" },
    h("span", { class: added ? "added" : null }, `+${number(added)}`),
    " ",
    h("span", { class: removed ? "removed" : null }, `−${number(removed)}`),
  );
}

/** @param {NonNullable<SessionRow["usage"]>} usage */
export function tokenCount(usage) {
  const n = usage.input + usage.cached + usage.output;
  const words = n < 1000 ? t("tokens", { n }) : t("tokens.rounded", { count: compactNumber(n) });
  return h("span", { title: t("tokens.hint", usage) }, words);
}

/** @param {import("./rows.js").Cost} cost What has no price is never shown as free. */
export function costOf({ usd, unpriced }) {
  const title = unpriced.length > 0 ? t("cost.unpriced", { models: visible(unpriced.join(", ")) }) : t("cost.hint");
  const words = usd === null ? t("cost.none") : `${dollars(usd)}${unpriced.length > 0 ? "+" : ""}`;
  return h("span", { class: "cost", title }, words);
}

/**
 * An action's icon, verb and object.
 * @param {Pick<ActionRow, "kind" | "verb" | "object" | "gist">} action
 * @param {string | null} [folder] The session's.
 */
export function actionTitle({ kind, verb, gist, ...action }, folder) {
  const object = gist ?? action.object;
  return h(
    "span",
    { class: "action-title", "data-kind": kind },
    icon(kind),
    verb !== "called" && [h("span", { class: "verb" }, t(`verb.${verb}`)), " "],
    object && h("span", { class: "object" }, actionObject(kind, object, folder)),
  );
}

/**
 * @param {ActionRow["kind"]} kind
 * @param {string} object
 * @param {string | null} [folder]
 */
function actionObject(kind, object, folder) {
  if (kind === "read" || kind === "edit") return filePath(object, folder);
  if (kind !== "todo") return agentText(object);
  const [done, total] = object.split("/");
  return t("todos.done", { done, total });
}

/**
 * A button that shows only an icon.
 * @param {IconName} name
 * @param {string} label
 * @param {Attributes} attributes
 */
export function iconButton(name, label, attributes) {
  return h("button", { class: "button quiet", "aria-label": label, title: label, ...attributes }, icon(name));
}

/**
 * Fills a place that has nothing to show, and says what to do about it.
 * @param {IconName} name
 * @param {string} title
 * @param {...Child} advice
 */
export function emptyState(name, title, ...advice) {
  return h("div", { class: "empty" }, icon(name), h("p", { class: "empty-title" }, title), advice);
}

export const loadingState = () => emptyState("spinner", t("loading"));

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function errorState(error, retry) {
  return emptyState(
    "warning",
    t("error.title"),
    h("p", { role: "alert" }, explain(error)),
    h("button", { class: "button", onclick: retry }, t("error.retry")),
  );
}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof RequestFailed && error.status === 0) return t("error.unreachable");
  if (error instanceof RequestFailed && error.status === 401) return t("connection.refused.advice");
  return error instanceof Error ? error.message : String(error);
}
