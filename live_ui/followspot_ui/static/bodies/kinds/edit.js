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
  const diffs = body.diffs.map((diff, number) =>
    card(
      [filePath(diff.path, body.cwd), lineCounts(diff), number === 0 && layoutSwitch(body.relayout)],
      h("p", { class: "basis" }, agentText(captionOf(diff, body.row.status))),
      diff.added + diff.removed > 0 ? sheetView(body, `diff-${number}`, { diff: true }) : note(t("diff.same")),
    ),
  );
  return [diffs, reply(body, t("reply"))];
}

/**
 * @param {Diff} diff
 * @param {ActionBody["row"]["status"]} status
 */
function captionOf({ basis, partial, approximate, moved_from, deleted }, status) {
  const remarks = [
    t(`basis.${basis}`),
    partial && t("diff.partial"),
    approximate && t("diff.approximate"),
    moved_from && t("diff.moved", { path: moved_from }),
    deleted && t("diff.deleted"),
    status === "error" && t("diff.failed"),
  ];
  return remarks.filter(Boolean).join(" · ");
}
