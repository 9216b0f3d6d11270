import { filePath } from "../../lib/agent-text.js";
import { h } from "../../lib/dom.js";
import { card, sheetOrNote } from "../parts.js";
import { t } from "../texts.js";

/**
 * Exactly the fragment that the model got, numbered from where it read. A folder's listing is plain text.
 * @param {import("../types.js").ActionBody} body
 */
export function read(body) {
  const { path, cwd, lines } = body;
  if (body.only_error) return null;
  const extent = lines && lines.last >= lines.first && h("span", { class: "aside" }, t("lines", lines));
  return card([filePath(path, cwd), extent], sheetOrNote(body, lines ? "file" : "result"));
}
