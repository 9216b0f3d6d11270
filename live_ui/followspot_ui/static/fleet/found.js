// An action in the results of a search, which shows the part of its command that matched.

import { agentText } from "../lib/agent-text.js";
import { getJson, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { currentQuery } from "../lib/router.js";
import { actionTitle } from "../lib/widgets.js";

const LEAD_IN = 12;

/** @type {Map<string, Promise<string>>} The whole commands that the present search needed. */
const commands = new Map();
let lastPhrase = "";

/**
 * @param {import("../lib/rows.js").ActionRow} action
 * @param {import("../lib/rows.js").SessionRow} session
 */
export function foundTitle(action, session) {
  const title = actionTitle(action, session.cwd);
  const [phrase, object] = [currentQuery().get("q")?.trim(), title.querySelector(".object")];
  if (!phrase || !object || action.kind !== "terminal") return title;
  if (phrase !== lastPhrase) commands.clear();
  lastPhrase = phrase;
  /** @param {string | null | undefined} command */
  const show = (command) => {
    const parts = command && excerpt(command, phrase);
    if (parts) fill(object, agentText(parts[0]), h("mark", {}, agentText(parts[1])), agentText(parts[2]));
    return Boolean(parts);
  };
  if (show(action.gist) || show(action.object)) return title;
  const key = JSON.stringify([session.id, action.id]);
  if (!commands.has(key)) commands.set(key, getJson(path`page/sessions/${session.id}/command`, { id: action.id }));
  commands.get(key)?.then(show, () => commands.delete(key));
  return title;
}

/**
 * A little of what comes before the phrase, the phrase, and the rest, on one line. Null if it is not there.
 * Like the server, it ignores case, spacing and the direction of slashes.
 * @param {string} text
 * @param {string} phrase
 */
export function excerpt(text, phrase) {
  const oneLine = (/** @type {string} */ lines) => lines.replace(/\s+/g, " ");
  const pattern = oneLine(phrase).replace(/[$()*+.?[\]^{|}]|[/\\]/g, (sign) =>
    "/\\".includes(sign) ? "[/\\\\]" : `\\${sign}`,
  );
  const line = oneLine(text);
  const found = new RegExp(pattern, "iu").exec(line);
  if (!found) return null;
  const start = found.index > 2 * LEAD_IN ? found.index - LEAD_IN : 0;
  const before = `${start > 0 ? "…" : ""}${line.slice(start, found.index)}`;
  return [before, found[0], line.slice(found.index + found[0].length)];
}
