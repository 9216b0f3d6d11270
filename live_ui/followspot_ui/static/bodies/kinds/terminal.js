import { filePath } from "../../lib/agent-text.js";
import { h, setAttributes } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { copyButton } from "../copy.js";
import { sheetView } from "../sheet.js";
import { t } from "../texts.js";

/**
 * A terminal window: folder, command and output. Like a real one, it shows the end of a long output.
 * @param {import("../types.js").ActionBody} body
 */
export function terminal(body) {
  const { row, folder } = body;
  const output = body.sheets.output.length > 0 && sheetView(body, "output");
  if (output) setAttributes(output, { tabindex: 0 });
  return h(
    "section",
    { class: "card terminal", "data-status": row.status },
    h(
      "div",
      { class: "card-bar" },
      icon("folder"),
      folder ? filePath(folder) : h("h3", {}, t("folder.unknown")),
      copyButton(body, "command"),
    ),
    sheetView(body, "command"),
    output || h("p", { class: "card-note" }, t(row.status === "pending" ? "output.notYet" : "output.none")),
  );
}
