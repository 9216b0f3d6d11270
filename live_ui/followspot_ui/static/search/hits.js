// Searches the text of sessions, and shows what was found.

import { agentText } from "../lib/agent-text.js";
import { address, jsonLines, RequestFailed, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "./texts.js";

/**
 * The first place in an action or a message that has the phrase.
 * @typedef {object} Hit
 * @property {string} session_id
 * @property {string | null} action_id
 * @property {number} position
 * @property {"command" | "path" | "edit" | "input" | "output" | "read" | "message"} field
 * @property {[string, string, string]} marked The text before the phrase, the phrase, and the text after it.
 * @property {number} time
 * @property {string | null} title
 * @property {string | null} agent
 * @property {string | null} project
 */

/** @typedef {{next: string | null, incomplete?: string}} Ending */

export const LONGEST_PHRASE = 500;

/**
 * Reads one page of hits, and hands on each as it arrives. Rejects if the answer breaks off.
 * @param {URL} search The search route, with the phrase and the filters.
 * @param {import("../lib/api.js").Query} page
 * @param {(hit: Hit) => void} onHit
 * @param {AbortSignal} signal
 * @returns {Promise<Ending>}
 */
export async function streamHits(search, page, onHit, signal) {
  for await (const line of jsonLines(await request(address(search, { ...page, stream: "true" }), { signal }))) {
    signal.throwIfAborted();
    if ("error" in line) throw new RequestFailed(line.error, 503);
    if ("next" in line) return line;
    onHit(line);
  }
  throw new RequestFailed("", 0);
}

/** @param {Hit} hit Its line, with the phrase marked. The text before it gives way first when there is no room. */
export function snippet({ field, marked: [before, phrase, after] }) {
  return h(
    "span",
    { class: "snippet" },
    h("span", { class: "snippet-field" }, t(`field.${field}`)),
    h("span", { class: "snippet-before" }, h("bdi", {}, agentText(before))),
    h("mark", {}, agentText(phrase)),
    h("span", { class: "snippet-after" }, agentText(after)),
  );
}
