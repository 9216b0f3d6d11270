// Keyboard shortcuts, and the list of them that "?" opens.

import { h } from "../lib/dom.js";
import { iconButton } from "../lib/widgets.js";
import { t } from "../texts/common.js";

/** @typedef {{key: string, does: string, run: () => void}} Shortcut `key` as `KeyboardEvent.key` gives it. */

/** @type {Set<Shortcut>} */
const bound = new Set();

/**
 * @param {Shortcut[]} shortcuts
 * @param {AbortSignal} signal
 */
export function bindKeys(shortcuts, signal) {
  for (const shortcut of shortcuts) {
    bound.add(shortcut);
    signal.addEventListener("abort", () => bound.delete(shortcut));
  }
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select, dialog"))
      return;
    const key = latinKey(event);
    const run = key === "?" ? showKeys : [...bound].find((shortcut) => shortcut.key === key)?.run;
    if (!run) return;
    event.preventDefault();
    run();
  });
}

/**
 * On a Russian layout, the key in the same place as on a Latin one.
 * @param {KeyboardEvent} event
 */
function latinKey({ key, code, shiftKey }) {
  if (code === "Slash" && (key === "." || key === ",")) return shiftKey ? "?" : "/";
  if (!/^\P{ASCII}$/u.test(key) || !code.startsWith("Key")) return key;
  return shiftKey ? code.slice(-1) : code.slice(-1).toLowerCase();
}

export function showKeys() {
  const shortcuts = [...bound, { key: "?", does: t("keys.help") }];
  const dialog = h(
    "dialog",
    { class: "keys", "aria-label": t("keys.title"), closedby: "any", onclose: () => dialog.remove() },
    h("div", {}, h("h2", {}, t("keys.title")), iconButton("cross", t("close"), { onclick: () => dialog.close() })),
    h(
      "dl",
      {},
      shortcuts.map(({ key, does }) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, does)]),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
