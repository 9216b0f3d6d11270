// The files that shell commands plainly changed or removed, each a link to its command. They have no diff.

import { filePath } from "../lib/agent-text.js";
import { getJson } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { KeyedList } from "../lib/keyed-list.js";
import { Latest } from "../lib/latest.js";
import { pageRoute } from "./loader.js";
import { t } from "./texts.js";

/** @typedef {{path: string, removed: boolean, action_id: string}} ShellChange */

/** @param {import("./controller.js").Controller} controller */
export function createShellChanges(controller) {
  const title = h("summary");
  const rows = h("div");
  const element = h("details", { class: "shell-changes", open: true, hidden: true }, title, rows);
  /** @type {Map<string, ShellChange>} The last change of each path. */
  const changes = new Map();
  const route = pageRoute(controller.id, "shell-changes");
  let position = 0;

  /** @type {KeyedList<ShellChange>} */
  const list = new KeyedList(rows, {
    key: (change) => change.path,
    create: () => h("div", { class: "file-row" }),
    update: (row, { path, removed, action_id }) =>
      fill(
        row,
        h(
          "button",
          { class: "file", title: t("shell.open"), onclick: () => controller.pick(action_id) },
          h(
            "span",
            { class: "file-title", "data-state": removed ? "deleted" : "modified" },
            icon(removed ? "deleted" : "terminal"),
            filePath(path, controller.store.session?.cwd),
            h("span", { class: "file-caption" }, t(removed ? "shell.removed" : "shell.changed")),
          ),
        ),
      ),
  });

  /** @type {Latest<null>} */
  const latest = new Latest(async (_, signal) => {
    for (let more = true; more; ) {
      const reply = await getJson(route, { page: position }, signal).catch(() => null);
      if (!reply || signal.aborted) return; // the next action, or a reconnection, asks again
      for (const change of reply.changes) changes.set(change.path, change);
      ({ next: position, more } = reply);
    }
    element.hidden = changes.size === 0;
    fill(title, `${t("shell.files")} (${changes.size})`);
    list.show([...changes.values()]);
  });
  const changed = { store: changeDetector(), finished: changeDetector() };

  return {
    element,
    paint() {
      const { store, reconnections } = controller;
      if (!store.session) return;
      const urgent = changed.store(store);
      if (urgent) {
        changes.clear();
        position = 0;
      }
      const { actions, pending } = store.session.counts;
      if (changed.finished(store, actions - pending, reconnections)) latest.ask(null, { urgent });
    },
  };
}
