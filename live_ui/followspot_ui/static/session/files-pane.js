// The Files tab: every file that the session read or changed, in order of first access.

import { filePath } from "../lib/agent-text.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { setQuery } from "../lib/router.js";
import { emptyState, iconButton, lineCounts } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { createShellChanges } from "./shell-changes.js";
import { t } from "./texts.js";

/** @import { FileRow } from "../lib/rows.js" */

const ROW_HEIGHT = 48;
const ICONS = /** @type {const} */ ({ created: "created", modified: "edit", read: "read", deleted: "deleted" });

/** @param {import("./store.js").SessionStore} store */
export const filesInOrder = (store) => [...store.files.values()].sort((a, b) => a.order - b.order);

/** @param {import("./controller.js").Controller} controller */
export function createFilesPane(controller) {
  const totals = h("span", { class: "pane-title" });
  const all = h(
    "button",
    { class: "button", onclick: () => setQuery({ tab: "changes" }) },
    t("changes"),
    icon("right"),
  );
  const bar = h("div", { class: "pane-bar" }, totals, all);
  const byShell = createShellChanges(controller);
  const viewport = h("div");
  const nothing = emptyState("folder", t("files.empty"), h("p", {}, t("files.empty.advice")));
  /** @type {WindowedList<FileRow>} */
  const list = new WindowedList(viewport, {
    key: (file) => file.path,
    estimate: () => ROW_HEIGHT,
    create: () => h("div", { class: "file-row" }),
    update: (row, file) =>
      fill(
        row,
        h(
          "button",
          { class: "file", onclick: () => controller.pick(file.last_action) },
          fileTitle(file, controller.store.session?.cwd),
          file.added + file.removed > 0 && lineCounts(file),
        ),
        iconButton("history", t("file.history"), { onclick: () => setQuery({ file: file.path }) }),
      ),
  });
  const changed = changeDetector();

  return {
    element: h("div", { class: "pane" }, bar, viewport, nothing, byShell.element),
    paint() {
      const { store } = controller;
      byShell.paint();
      if (!store.session || !changed(store, store.versions.files)) return;
      const files = filesInOrder(store);
      const n = files.filter((file) => file.state !== "read").length;
      bar.hidden = n === 0;
      viewport.hidden = files.length === 0;
      nothing.hidden = files.length > 0;
      fill(totals, t("files.changed", { n }), lineCounts(store.session.counts));
      list.show(files);
    },
  };
}

export const backToFiles = () =>
  iconButton("left", t("files.back"), { onclick: () => setQuery({ tab: "files", file: null }) });

/**
 * A file's icon, path and caption.
 * @param {FileRow} file
 * @param {string | null} [folder]
 */
export function fileTitle(file, folder) {
  return h(
    "span",
    { class: "file-title", "data-state": file.state },
    icon(ICONS[file.state]),
    filePath(file.path, folder),
    h("span", { class: "file-caption" }, captionOf(file)),
  );
}

/** @param {FileRow} file */
function captionOf({ state, edits, reads }) {
  if (state === "created" && edits > 0) return t("file.createdThenModified", { n: edits });
  return t(`file.${state}`, { n: state === "read" ? reads : edits });
}
