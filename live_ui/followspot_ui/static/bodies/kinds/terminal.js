import { filePath } from "../../lib/agent-text.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { copyButton } from "../copy.js";
import { note } from "../parts.js";
import { sheetView } from "../sheet.js";
import { t } from "../texts.js";
import { diffCards } from "./edit.js";

/**
 * A terminal window: folder, command and output. Like a real one, it shows the end of a long output.
 * Below it are the changes that the agent saw while the command ran.
 * @param {import("../types.js").ActionBody} body
 */
export function terminal(body) {
  const { row, folder } = body;
  const nothing = note(t(row.status === "pending" ? "output.notYet" : "output.none"));
  const output = body.sheets.output.length > 0 ? scrolling(sheetView(body, "output")) : nothing;
  const screen = h(
    "section",
    { class: "card terminal", "data-status": row.hidden ? "failed" : row.status },
    h(
      "div",
      { class: "card-bar" },
      icon("folder"),
      folder ? filePath(folder) : h("h3", {}, t("folder.unknown")),
      copyButton(body, "command", t("copy.command")),
    ),
    scrolling(sheetView(body, "command")),
    !body.only_error && output,
  );
  return [screen, diffCards(body)];
}

/** @param {HTMLElement} sheet A sheet that scrolls by itself must be within the keyboard's reach. */
function scrolling(sheet) {
  sheet.tabIndex = 0;
  return sheet;
}
