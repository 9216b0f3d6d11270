// The fleet's footer: what the server keeps, and what it has removed or failed to deliver.

import { h } from "../lib/dom.js";
import { dateAndTime } from "../lib/format.js";
import { serverStatus } from "../lib/server-status.js";
import { slot } from "./pieces.js";
import { t } from "./texts.js";

/** @import { Destination } from "./frames.js" */

export function serverNotes() {
  const footer = slot(h("p", { class: "fleet-footer" }));
  return {
    element: footer.element,
    /** @param {Destination[]} destinations */
    paint(destinations) {
      const status = serverStatus();
      const notes = status ? footnotes(status, destinations) : [];
      footer.show(notes, () => notes.map(({ text, ...look }) => h("span", look, text, " ")));
    },
  };
}

/**
 * @param {import("../lib/server-status.js").ServerStatus} status
 * @param {Destination[]} destinations
 */
function footnotes({ keep, swept, archive, role }, destinations) {
  const [days, mb] = [keep.days ?? 0, (archive ? keep.archive_mb : keep.mb) ?? 0];
  const title = swept?.last ? t("swept.last", { time: dateAndTime(swept.last) }) : null;
  return [
    days && swept?.by_age && { text: t("swept.age", { n: swept.by_age, days }), title },
    mb && swept?.by_budget && { text: t("swept.budget", { n: swept.by_budget, mb }), title },
    ...destinations.map(({ name, error, dropped: n }) => !error && n > 0 && { text: t("delivery.lost", { name, n }) }),
    role === "view" && { text: t("view_only") },
    {
      text: t(days && mb ? "keep" : days ? "keep.days" : mb ? "keep.mb" : "keep.all", { days, mb }),
      class: "wide-only",
    },
  ].flatMap((note) => note || []);
}
