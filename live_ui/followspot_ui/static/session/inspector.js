// The inspector: the right column, or on a phone a bottom sheet, with its two tabs.

import { changeDetector, h, setAttributes } from "../lib/dom.js";
import { currentQuery, setQuery } from "../lib/router.js";
import { createActionPane } from "./action-pane.js";
import { createBottomSheet } from "./bottom-sheet.js";
import { createChangesPane } from "./changes-pane.js";
import { createFilePane } from "./file-pane.js";
import { createFilesPane } from "./files-pane.js";
import { t } from "./texts.js";

/** @param {import("./controller.js").Controller} controller */
export function createInspector(controller) {
  const panes = {
    action: createActionPane(controller),
    files: createFilesPane(controller),
    file: createFilePane(controller),
    changes: createChangesPane(controller),
  };
  const element = h("section", { class: "inspector", "aria-label": t("inspector") });
  const sheet = createBottomSheet(element);

  /** @param {"action" | "files"} name */
  function open(name) {
    setQuery({ tab: name === "files" ? name : null, file: null });
    tabs[name].focus();
    sheet.raise();
  }
  /** @param {"action" | "files"} name */
  const tab = (name) =>
    h("button", {
      role: "tab",
      id: `tab-${name}`,
      "aria-controls": "inspector-panel",
      onclick: () => open(name),
      onkeydown(/** @type {KeyboardEvent} */ { key }) {
        if (key === "ArrowLeft" || key === "ArrowRight") open(name === "files" ? "action" : "files");
      },
    });
  const tabs = { action: tab("action"), files: tab("files") };
  tabs.action.textContent = t("tab.action");
  const panel = h("div", { class: "panel", id: "inspector-panel", role: "tabpanel" });
  panel.append(...Object.values(panes).map((pane) => pane.element));
  element.append(
    h("div", { class: "inspector-bar" }, h("div", { role: "tablist" }, tabs.action, tabs.files), sheet.handle),
    panel,
  );
  const changed = { files: changeDetector(), reveals: changeDetector() };

  return {
    element,
    paint() {
      const shown = paneName(currentQuery());
      const current = shown === "action" ? "action" : "files";
      const files = controller.store.session?.counts.files ?? 0;
      if (changed.files(files)) tabs.files.textContent = t("tab.files", { n: files });
      for (const [name, button] of Object.entries(tabs)) {
        setAttributes(button, { "aria-selected": name === current, tabindex: name === current ? 0 : -1 });
      }
      setAttributes(panel, { "aria-labelledby": `tab-${current}` });
      for (const [name, pane] of Object.entries(panes)) pane.element.hidden = name !== shown;
      if (changed.reveals(controller.reveals) && !controller.follow.active) sheet.raise();
      panes[shown].paint();
    },
  };
}

/** @param {URLSearchParams} query */
function paneName(query) {
  const tab = query.get("tab");
  if (query.get("file")) return "file";
  return tab === "files" || tab === "changes" ? tab : "action";
}
