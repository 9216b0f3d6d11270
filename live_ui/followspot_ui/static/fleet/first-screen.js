import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "./texts.js";

/**
 * What a server with no sessions shows: where it looks, and how to send it events.
 * @param {{path: string, exists: boolean}[]} roots
 */
export function firstScreen(roots) {
  const server = document.baseURI.replace(/\/$/, "");
  const event = '{"type":"tool_call","session_id":"hello","call_id":"1","tool":"ls"}';
  const folders = roots.map(({ path, exists }) =>
    h(
      "li",
      { "data-exists": exists },
      icon("folder"),
      h("code", {}, path),
      !exists && h("span", {}, t("empty.missing")),
    ),
  );
  return h(
    "div",
    { class: "first-screen" },
    h("h2", {}, t("empty.title")),
    h("p", {}, t(roots.length ? "empty.watched" : "empty.unwatched")),
    roots.length > 0 && h("ul", {}, folders),
    h("p", {}, t("empty.send")),
    h("pre", {}, `followspot send --follow PATH --to ${server}`),
    h("p", {}, t("empty.post")),
    h(
      "pre",
      {},
      `curl ${server}/api/v1/events \\\n  -H "Authorization: Bearer $(followspot token)" \\\n  -d '${event}'`,
    ),
    h("p", {}, t("empty.demo")),
    h("pre", {}, "followspot demo"),
  );
}
