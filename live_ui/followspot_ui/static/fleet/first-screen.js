import { h } from "../lib/dom.js";
import { emptyState } from "../lib/widgets.js";
import { t } from "./texts.js";

/**
 * What a server with no sessions shows: where it looks, and how to send it events.
 * @param {{path: string, exists: boolean}[]} roots
 */
export function firstScreen(roots) {
  const folders = roots.map(({ path, exists }) =>
    h("li", {}, h("code", {}, path), !exists && ` (${t("empty.missing")})`),
  );
  return emptyState(
    "folder",
    t("empty.title"),
    h("p", {}, t(roots.length ? "empty.watched" : "empty.unwatched")),
    h("ul", {}, folders),
    h("p", {}, t("empty.send")),
    h("code", {}, `followspot send events.jsonl --to ${document.baseURI}`),
  );
}
