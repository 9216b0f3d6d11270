// The Export button, and the documents that it offers.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "./texts.js";

const FORMATS = /** @type {const} */ ([
  ["markdown", "Markdown"],
  ["html", "HTML"],
  ["junit", "JUnit XML"],
  ["diff", "Diff"],
  ["events", "JSON Lines"],
]);

/**
 * @param {string} id
 * @param {(typeof FORMATS)[number][0]} format
 */
export const exportAddress = (id, format) => path`api/v1/sessions/${id}/export?format=${format}`;

/** @param {string} id */
export function exportMenu(id) {
  const menu = h(
    "nav",
    { class: "export-menu", id: "export", popover: "auto", "aria-label": t("export") },
    FORMATS.map(([format, name]) =>
      h(
        "a",
        { href: exportAddress(id, format), download: "", onclick: () => menu.hidePopover() },
        name,
        h("span", { class: "file-caption" }, t(`export.${format}`)),
      ),
    ),
  );
  const label = h("span", { class: "label" }, t("export"));
  return h("div", {}, h("button", { class: "button", popovertarget: "export" }, icon("download"), label), menu);
}
