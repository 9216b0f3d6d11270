// Says why a list may lack sessions: history is still being imported, or the archive is in trouble.

import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { onServerStatus, serverStatus } from "../lib/server-status.js";
import { t } from "./texts.js";

/** @param {AbortSignal} signal */
export function historyNotices(signal) {
  const trouble = h("div", { class: "fleet-notice", role: "status" });
  const progress = h("div", { class: "import-progress" });
  const troubleChanged = changeDetector();

  function paint() {
    const { sources, archive } = serverStatus() ?? {};
    const reason = archive?.trouble;
    if (troubleChanged(reason)) fill(trouble, reason && [icon("warning"), h("span", {}, t("archive", { reason }))]);
    if (!sources?.importing) return fill(progress);
    const { files_done: done, files_total: n, bytes_done: value, bytes_total: max } = sources.imported;
    fill(progress, h("label", {}, t("importing", { done, n }), h("progress", { value, max })));
  }

  onServerStatus(paint, signal);
  paint();
  return h("div", {}, trouble, progress);
}
