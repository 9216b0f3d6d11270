import { agentText, filePath } from "../../lib/agent-text.js";
import { h } from "../../lib/dom.js";
import { lineCounts } from "../../lib/widgets.js";
import { layoutSwitch } from "../diff.js";
import { card, note, reply } from "../parts.js";
import { sheetView } from "../sheet.js";
import { t } from "../texts.js";

/** @import { ActionBody, Diff } from "../types.js" */

/**
 * A diff for each file, with a caption that says what it is against; then the tool's reply.
 * @param {ActionBody} body
 */
export function edit(body) {
  return [diffCards(body), reply(body, t("reply"))];
}

/** @param {ActionBody} body */
export function diffCards(body) {
  return body.diffs.map((diff, number) =>
    card(
      [filePath(diff.path, body.cwd), lineCounts(diff), number === 0 && layoutSwitch(body.relayout)],
      h("p", { class: "basis" }, agentText(captionOf(diff, body.row))),
      diff.added + diff.removed > 0 ? sheetView(body, `diff-${number}`, { diff: true }) : note(t("diff.same")),
    ),
  );
}

/**
 * @param {Diff} diff
 * @param {ActionBody["row"]} row
 */
function captionOf({ basis, partial, approximate, moved_from, deleted }, { kind, status }) {
  const remarks = [
    t(kind === "terminal" ? "diff.whileItRan" : `basis.${basis}`),
    partial && t("diff.partial"),
    approximate && t("diff.approximate"),
    moved_from && t("diff.moved", { path: moved_from }),
    deleted && t("diff.deleted"),
    status === "error" && t("diff.failed"),
  ];
  return remarks.filter(Boolean).join(" · ");
}
