// What the bodies are built from.

import { h } from "../lib/dom.js";
import { sheetView } from "./sheet.js";
import { t } from "./texts.js";

/** @import { ActionBody } from "./types.js" */
/** @import { Child } from "../lib/dom.js" */

/**
 * @param {Child} bar A string becomes the card's title.
 * @param {...Child} content
 */
export function card(bar, ...content) {
  const title = typeof bar === "string" ? h("h3", {}, bar) : bar;
  return h("section", { class: "card" }, h("div", { class: "card-bar" }, title), content);
}

/** @param {string} words */
export const note = (words) => h("p", { class: "card-note" }, words);

/**
 * @param {import("./types.js").Body} body
 * @param {string} name
 */
export function sheetOrNote(body, name) {
  if (!body.sheets[name]) return note(t("noResult"));
  return body.sheets[name].length > 0 ? sheetView(body, name) : note(t("empty"));
}

/**
 * The tool's reply, where it is an aside: nothing while there is none, or when the header shows it as the error.
 * @param {ActionBody} body
 * @param {string} title
 */
export function reply(body, title) {
  return body.sheets.result?.length > 0 && !body.only_error && card(title, sheetView(body, "result"));
}

/** @param {ActionBody} body */
export const result = (body) => card(t("result"), sheetOrNote(body, "result"));

/** @param {ActionBody} body */
export const callAndResult = (body) => [card(t("call"), sheetOrNote(body, "call")), result(body)];
