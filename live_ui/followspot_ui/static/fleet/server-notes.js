// What the server says of itself: trouble above the page, and what it keeps below it.

import { h } from "../lib/dom.js";
import { dateAndTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { slot } from "./pieces.js";
import { t } from "./texts.js";

/** @import { ServerStatus } from "./frames.js" */

export function serverNotes() {
  const trouble = slot(h("div", { class: "fleet-notice fleet-trouble", role: "alert" }));
  const footer = slot(h("p", { class: "fleet-footer" }));
  return {
    trouble: trouble.element,
    footer: footer.element,
    /** @param {ServerStatus | undefined} status */
    paint(status) {
      const why = status?.trouble;
      trouble.show(why, () => why && [icon("warning"), h("span", {}, h("strong", {}, t("trouble")), " ", why)]);
      const notes = status ? footnotes(status) : [];
      footer.show(notes, () => notes.map(({ text, ...look }) => h("span", look, text, " ")));
    },
  };
}

/** @param {ServerStatus} status */
function footnotes({ keep, swept, sources, role }) {
  const title = swept?.last ? t("swept.last", { time: dateAndTime(swept.last) }) : null;
  return [
    sources?.importing && { text: t("importing", { n: sources.importing }) },
    swept?.by_age && { text: t("swept.age", { n: swept.by_age, days: keep.days }), title },
    swept?.by_budget && { text: t("swept.budget", { n: swept.by_budget, mb: keep.mb }), title },
    role === "view" && { text: t("view_only") },
    { text: t("keep", keep), class: "wide-only" },
  ].flatMap((note) => note || []);
}
