// One file: its net diff, and the actions that touched it.

import { diffLayout, layoutSwitch } from "../bodies/diff.js";
import { note } from "../bodies/parts.js";
import { filePath } from "../lib/agent-text.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { hoursAndMinutes } from "../lib/format.js";
import { Latest } from "../lib/latest.js";
import { currentQuery } from "../lib/router.js";
import { errorState, loadingState } from "../lib/widgets.js";
import { actionRowContent } from "./action-line.js";
import { sessionsThatChanged } from "./file-sessions.js";
import { backToFiles, fileTitle } from "./files-pane.js";
import { loadFile, netDiff } from "./net-diff.js";
import { t } from "./texts.js";

/** @param {import("./controller.js").Controller} controller */
export function createFilePane(controller) {
  const bar = h("div", { class: "pane-bar" });
  const content = h("div", { class: "pane-content", tabindex: 0 });
  const changed = { file: changeDetector(), path: changeDetector() };
  /** @type {HTMLElement | undefined} */
  let otherSessions;

  /** @param {import("../bodies/types.js").FileBody} body */
  const history = ({ history: actions, earlier }) =>
    h(
      "section",
      { class: "card history" },
      h("div", { class: "card-bar" }, h("h3", {}, t("file.actions"))),
      earlier > 0 && note(t("file.earlier", { n: earlier })),
      actions.map((action) =>
        h(
          "button",
          { class: "action-row", onclick: () => controller.pick(action.id) },
          h("span", { class: "took" }, hoursAndMinutes(action.time)),
          actionRowContent(action, controller.store),
        ),
      ),
    );

  /** @type {Latest<string>} */
  const latest = new Latest(async (path, signal) => {
    try {
      const body = await loadFile(controller, path, signal);
      const onlyRead = controller.store.files.get(path)?.state === "read";
      fill(content, !onlyRead && netDiff(body, h("h3", {}, t("net"))), history(body), otherSessions);
    } catch (error) {
      const retry = () => latest.ask(path);
      if (!signal.aborted) fill(content, errorState(error, retry));
    }
  });

  return {
    element: h("div", { class: "pane" }, bar, content),
    paint() {
      const path = currentQuery().get("file") ?? "";
      const { files, session } = controller.store;
      const file = files.get(path);
      if (!changed.file(path, file, diffLayout())) return;
      const urgent = changed.path(path);
      if (urgent) {
        fill(content, loadingState());
        otherSessions = sessionsThatChanged(path, controller.id);
      }
      fill(bar, backToFiles(), file ? fileTitle(file, session?.cwd) : filePath(path), layoutSwitch(controller.changed));
      latest.ask(path, { urgent });
    },
  };
}
