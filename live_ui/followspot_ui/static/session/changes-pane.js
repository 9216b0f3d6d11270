// The net diff of every file that the session changed.

import { diffLayout, layoutSwitch } from "../bodies/diff.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { Latest } from "../lib/latest.js";
import { setQuery } from "../lib/router.js";
import { emptyState, errorState, loadingState } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { exportAddress } from "./export-menu.js";
import { backToFiles, filesInOrder, fileTitle } from "./files-pane.js";
import { loadFile, netDiff } from "./net-diff.js";
import { createShellChanges } from "./shell-changes.js";
import { t } from "./texts.js";

/** @import { FileRow } from "../lib/rows.js" */

const USUAL_DIFF_HEIGHT = 320;

/** @param {import("./controller.js").Controller} controller */
export function createChangesPane(controller) {
  const bar = h("div", { class: "pane-bar" });
  const byShell = createShellChanges(controller);
  const viewport = h("div", { tabindex: 0 });
  const nothing = emptyState("folder", t("changes.empty"));
  /** @type {WeakMap<FileRow, HTMLElement>} Kept, so that a diff that is scrolled back to has its old height at once. */
  let cards = new WeakMap();
  /** @type {WeakMap<HTMLElement, Latest<FileRow>>} */
  const loaders = new WeakMap();

  /** @param {HTMLElement} holder */
  function loaderFor(holder) {
    /** @type {Latest<FileRow>} */
    const latest = new Latest(async (file) => {
      try {
        const title = h(
          "button",
          { class: "file", title: t("file.history"), onclick: () => setQuery({ file: file.path }) },
          fileTitle(file, controller.store.session?.cwd),
        );
        const kept = cards;
        const card = kept.get(file) ?? netDiff(await loadFile(controller, file.path), title);
        kept.set(file, card);
        fill(holder, card);
      } catch (error) {
        fill(
          holder,
          errorState(error, () => latest.ask(file)),
        );
      }
    });
    return latest;
  }

  /** @type {WindowedList<FileRow>} */
  const list = new WindowedList(viewport, {
    key: (file) => file.path,
    estimate: () => USUAL_DIFF_HEIGHT,
    watch: (file) => [file, cards],
    create() {
      const holder = h("div", { class: "change" }, loadingState());
      loaders.set(holder, loaderFor(holder));
      return holder;
    },
    update: (holder, file) => loaders.get(holder)?.ask(file),
  });
  const changed = { layout: changeDetector(), files: changeDetector() };

  return {
    element: h("div", { class: "pane" }, bar, viewport, nothing, byShell.element),
    paint() {
      const { store } = controller;
      byShell.paint();
      if (changed.layout(diffLayout())) {
        cards = new WeakMap();
        fill(
          bar,
          backToFiles(),
          h("h2", { class: "pane-title" }, t("changes")),
          layoutSwitch(controller.changed),
          h(
            "a",
            { class: "button", href: exportAddress(controller.id, "diff"), download: "" },
            icon("download"),
            t("changes.download"),
          ),
        );
      }
      if (!changed.files(store, store.versions.files, cards)) return;
      const files = filesInOrder(store).filter((file) => file.state !== "read");
      viewport.hidden = files.length === 0;
      nothing.hidden = files.length > 0;
      list.show(files);
    },
  };
}
