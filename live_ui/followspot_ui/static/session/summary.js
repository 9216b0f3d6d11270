// The top of the session page: its name, its metrics, its verdict, and a strip of the whole session.

import { copier } from "../bodies/copy.js";
import { agentText, filePath, visible } from "../lib/agent-text.js";
import { isAlive, stopwatch } from "../lib/clock.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { dateAndTime, day, duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { UNKNOWN } from "../lib/marks.js";
import { costOf, lineCounts, sessionName, stateBadge, tokenCount } from "../lib/widgets.js";
import { overlapWarning } from "../shell/overlaps.js";
import { t as common } from "../texts/common.js";
import { exportMenu } from "./export-menu.js";
import { createStrip } from "./strip.js";
import { createSubagentMenu } from "./subagents.js";
import { t } from "./texts.js";
import { createVerdict } from "./verdict.js";

/** @import { SessionRow } from "../lib/rows.js" */

const NARROWEST_MARK = 6;

/**
 * @param {import("./controller.js").Controller} controller
 * @param {AbortSignal} signal
 */
export function createSummary(controller, signal) {
  const name = h("div", { class: "session-name" });
  const facts = h("ul", { class: "facts" });
  const metrics = h("ul", { class: "metrics" });
  const identity = h("div", { class: "identity" });
  const verdict = createVerdict(controller);
  const subagents = createSubagentMenu(controller);
  const strip = createStrip(controller);
  const changed = { name: changeDetector(), facts: changeDetector(), row: changeDetector(), strip: changeDetector() };

  return {
    element: h(
      "section",
      { class: "summary" },
      h("div", { class: "summary-line" }, name, identity, subagents.element, exportMenu(controller.id)),
      h("div", { class: "summary-line summary-details" }, facts, metrics),
      verdict.element,
      overlapWarning(signal, controller.id),
      strip.element,
    ),
    /** @param {SessionRow} session */
    paint(session) {
      const { store } = controller;
      const title = sessionName(session);
      if (changed.name(title, session.state))
        fill(name, h("h1", { title }, agentText(title)), stateBadge(session.state));
      const { agent, model, cwd, repository, branch, started, labels, resume } = session;
      if (changed.facts(JSON.stringify([agent, model, cwd, repository, branch, started, labels, resume]))) {
        fill(facts, factsOf(session));
        fill(identity, identityOf(session));
      }
      if (changed.row(session, store.subagents)) fill(metrics, metricsOf(session, store));
      verdict.paint(session);
      subagents.paint();
      // The strip waits for the outline: the snapshot's few marks would fill it, and pass for the whole session.
      if (store.marks[0] !== UNKNOWN && changed.strip(store, store.versions.feed, controller.position, innerWidth)) {
        strip.show([0, store.marks.length], Math.floor(innerWidth / NARROWEST_MARK));
      }
    },
  };
}

/** @param {SessionRow} session */
function factsOf({ agent, model, cwd, repository, branch, labels, started }) {
  return [
    agent && h("li", {}, agentText(agent)),
    model && h("li", {}, agentText(model)),
    started !== null &&
      h("li", { class: "wide-only", title: t("started", { time: dateAndTime(started) }) }, day(started)),
    cwd && h("li", { class: "folder wide-only", title: cwd }, filePath(repository ?? cwd)),
    branch && h("li", { class: "branch wide-only", title: t("branch") }, icon("branch"), agentText(branch)),
    Object.entries(labels).map(([name, value]) => h("li", { class: "tag wide-only" }, agentText(`${name}: ${value}`))),
  ];
}

/** @param {SessionRow} session */
function identityOf({ id, resume }) {
  const button = copier(t(resume ? "copy.resume" : "copy.id"), async () => resume ?? id);
  button.title = visible(resume ?? id);
  return [h("code", { class: "wide-only", title: visible(id) }, agentText(id)), button];
}

/**
 * @param {SessionRow} session
 * @param {import("./store.js").SessionStore} store
 */
function metricsOf(session, store) {
  const { counts, started, updated, state, usage, cost } = session;
  const going = isAlive(session) && state !== "silent";
  const { red } = store.troubleIn(store.subagents);
  const theirCosts = store.subagents.flatMap((subagent) => subagent.cost ?? []);
  return [
    started !== null && h("li", {}, going ? stopwatch(started) : duration((updated ?? started) - started)),
    h("li", {}, t("count.turns", { n: counts.turns })),
    h("li", {}, common("count.actions", { n: counts.actions })),
    h("li", {}, common("count.red", { n: counts.red }), red > 0 && ` ${t("count.redInside", { n: red })}`),
    h("li", { class: "wide-only" }, common("count.files", { n: counts.files })),
    h("li", {}, lineCounts(counts)),
    usage && h("li", { class: "wide-only" }, tokenCount(usage)),
    cost && h("li", {}, costOf(cost)),
    theirCosts.length > 0 && h("li", {}, costOf(total(theirCosts.concat(cost ?? []))), " ", t("cost.family")),
  ];
}

/** @param {import("../lib/rows.js").Cost[]} costs */
function total(costs) {
  const priced = costs.flatMap(({ usd }) => usd ?? []);
  return {
    usd: priced.length > 0 ? priced.reduce((a, b) => a + b) : null,
    unpriced: [...new Set(costs.flatMap(({ unpriced }) => unpriced))],
  };
}
