// The top of the session page: its name, its metrics, and a strip of the whole session.

import { agentText, filePath } from "../lib/agent-text.js";
import { isAlive, stopwatch } from "../lib/clock.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { dateAndTime, day, duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { UNKNOWN } from "../lib/marks.js";
import { sessionAddress } from "../lib/router.js";
import { lineCounts, sessionName, stateBadge, tokenCount } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { exportMenu } from "./export-menu.js";
import { createStrip } from "./strip.js";
import { createSubagentMenu } from "./subagents.js";
import { t } from "./texts.js";

/** @import { SessionRow } from "../lib/rows.js" */

const NARROWEST_MARK = 6;

/** @param {import("./controller.js").Controller} controller */
export function createSummary(controller) {
  const name = h("div", { class: "session-name" });
  const facts = h("ul", { class: "facts" });
  const metrics = h("ul", { class: "metrics" });
  const caveat = h("p", { class: "caveat" }, icon("warning"), t("noExitCodes"));
  const subagents = createSubagentMenu(controller);
  const strip = createStrip(controller);
  const changed = { name: changeDetector(), facts: changeDetector(), row: changeDetector(), strip: changeDetector() };

  return {
    element: h(
      "section",
      { class: "summary" },
      h("div", { class: "summary-line" }, name, subagents.element, exportMenu(controller.id)),
      h("div", { class: "summary-line summary-details" }, facts, metrics),
      caveat,
      strip.element,
    ),
    /** @param {SessionRow} session */
    paint(session) {
      const { store } = controller;
      const title = sessionName(session);
      if (changed.name(title, session.state))
        fill(name, h("h1", { title }, agentText(title)), stateBadge(session.state));
      if (changed.facts(session.agent, session.model, session.cwd, session.started, JSON.stringify(session.labels))) {
        fill(facts, factsOf(session));
      }
      if (changed.row(session)) fill(metrics, metricsOf(session));
      caveat.hidden = session.exit_codes;
      subagents.paint();
      // The strip waits for the outline: the snapshot's few marks would fill it, and pass for the whole session.
      if (store.marks[0] !== UNKNOWN && changed.strip(store, store.versions.feed, controller.position, innerWidth)) {
        strip.show([0, store.marks.length], Math.floor(innerWidth / NARROWEST_MARK));
      }
    },
  };
}

/** @param {SessionRow} session */
function factsOf({ agent, model, cwd, labels, started }) {
  return [
    agent && h("li", {}, agentText(agent)),
    model && h("li", {}, agentText(model)),
    started !== null &&
      h("li", { class: "wide-only", title: t("started", { time: dateAndTime(started) }) }, day(started)),
    cwd && h("li", { class: "folder wide-only" }, filePath(cwd)),
    Object.entries(labels).map(([name, value]) => h("li", { class: "tag wide-only" }, agentText(`${name}: ${value}`))),
  ];
}

/** @param {SessionRow} session */
function metricsOf(session) {
  const { id, counts, started, updated, state, usage, last_red } = session;
  const going = isAlive(session) && state !== "silent";
  return [
    started !== null && h("li", {}, going ? stopwatch(started) : duration((updated ?? started) - started)),
    h("li", {}, t("count.turns", { n: counts.turns })),
    h("li", {}, common("count.actions", { n: counts.actions })),
    h("li", { class: counts.red ? "red" : null }, common("count.red", { n: counts.red })),
    last_red &&
      h(
        "li",
        {},
        h(
          "a",
          { class: "red", href: sessionAddress(id, { action: last_red.id }) },
          t("count.stillRed", { n: counts.still_red }),
        ),
      ),
    h("li", {}, common("count.files", { n: counts.files })),
    h("li", {}, lineCounts(counts)),
    usage && h("li", {}, tokenCount(usage)),
  ];
}
