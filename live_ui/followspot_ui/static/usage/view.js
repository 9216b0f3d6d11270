// The usage page: what the sessions under the fleet's filters cost, how their turns ended, and their commands.

import { filterBar } from "../fleet/filter-bar.js";
import { addressWith, filtered, isFiltered } from "../fleet/query.js";
import { visible } from "../lib/agent-text.js";
import { address, getJson } from "../lib/api.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { compactNumber, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { currentQuery, onNavigate } from "../lib/router.js";
import { costOf, emptyState, errorState, loadingState } from "../lib/widgets.js";
import { historyNotices } from "../search/history-notices.js";
import { t as search } from "../search/texts.js";
import { bindKeys } from "../shell/keys.js";
import { showInTab } from "../shell/tab.js";
import { t as common } from "../texts/common.js";
import { usageChart } from "./chart.js";
import { note, percent, tokensOf } from "./figures.js";
import { currentGrouping, GROUPINGS, sessionsAddress, usageRoute } from "./query.js";
import { durationTable, failureTable, spendingTable, verdictTable } from "./tables.js";
import { t } from "./texts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Group, Grouping, Report } from "./types.js" */
/** @typedef {Record<Grouping, Report>} Reports */

const MEASURES = /** @type {const} */ (["cost", "tokens"]);

/** @param {import("../main.js").Stage} stage */
export function usageView({ root, header, signal }) {
  const filters = filterBar(signal, t("search.hint"));
  const body = h("div", { class: "usage-body" }, loadingState());
  const filtersChanged = changeDetector();
  let loading = new AbortController();
  /** @type {Reports | undefined} */
  let reports;
  /** @type {import("../fleet/frames.js").Facets | undefined} */
  let facets;

  async function load() {
    loading.abort();
    loading = new AbortController();
    const wanted = AbortSignal.any([signal, loading.signal]);
    reports = undefined;
    setAttributes(body, { "aria-busy": true });
    try {
      const routes = [filtered("api/v1/fleet"), ...GROUPINGS.map(usageRoute)];
      const [fleet, project, model, agent, day] = await Promise.all(routes.map((route) => getJson(route, {}, wanted)));
      [facets, reports] = [fleet.facets, { project, model, agent, day }];
      paint();
    } catch (error) {
      if (wanted.aborted) return;
      fill(body, errorState(error, load));
    }
    setAttributes(body, { "aria-busy": false });
  }

  function paint() {
    if (signal.aborted) return;
    if (filtersChanged(usageRoute("day").href)) load();
    fill(header.crumbs, h("a", { href: sessionsAddress() }, common("sessions")));
    filters.paint(facets);
    if (reports) fill(body, sections(reports));
  }

  const bar = h("div", { class: "usage-top" }, h("h1", {}, t("title")), filters.element, filters.chips);
  fill(root, h("div", { class: "usage" }, bar, body));
  header.element.append(historyNotices(signal));
  showInTab(t("title"));
  bindKeys([{ key: "/", does: t("keys.filter"), run: filters.focus }], signal);
  onNavigate(paint, signal);
  paint();
}

/** @param {Reports} reports */
function sections(reports) {
  const { total, incomplete, failing_commands: failing, slowest_commands: slowest } = reports.day;
  const warning = incomplete && h("p", { class: "fleet-notice" }, search("incomplete", { reason: incomplete }));
  if (!(tokensOf(total) || total.cost.usd || total.turns || slowest.length || failing.length)) {
    return [warning, emptyState("history", t(isFiltered() ? "empty.filtered" : "empty"))];
  }
  const by = currentGrouping();
  const measure = MEASURES.find((one) => one === currentQuery().get("measure")) ?? (total.cost.usd ? "cost" : "tokens");
  const measures = MEASURES.map((one) => choice(t(one), { measure: one }, one === measure));
  const groupings = GROUPINGS.map((one) => choice(t(`by.${one}`), { by: one }, one === by));
  const csv = { class: "button", href: address(usageRoute(by), { format: "csv" }).href, download: true };
  return [
    warning,
    h(
      "div",
      { class: "usage-column" },
      totals(total),
      section(t("over_time"), h("div", { class: "joined small" }, measures), usageChart(reports.day.groups, measure)),
      section(
        t("spending"),
        [h("div", { class: "joined small" }, groupings), h("a", csv, icon("download"), "CSV")],
        spendingTable(reports[by].groups, by, measure),
      ),
      section(t("verdicts"), null, [
        note(t("verdicts.hint")),
        verdictTable(reports.agent.groups, "agent"),
        total.turns > 0 && verdictTable(reports.model.groups, "model"),
      ]),
    ),
    h(
      "div",
      { class: "usage-column" },
      section(t("failing_commands"), null, failureTable(failing)),
      section(t("slowest_commands"), null, [note(t("slowest.hint")), durationTable(slowest)]),
    ),
  ];
}

/** @param {Group} total */
function totals(total) {
  const { turns, failing, unchecked, cost } = total;
  const figures = [
    [costOf(cost), t("total.cost")],
    [compactNumber(tokensOf(total)), t("total.tokens")],
    [number(turns), t("total.turns", { n: turns })],
    [percent(failing, turns), t("total.failing")],
    [percent(unchecked, turns), t("total.unchecked")],
  ];
  const unpriced = cost.unpriced.length > 0 && ` ${t("unpriced", { models: visible(cost.unpriced.join(", ")) })}`;
  return h(
    "div",
    {},
    h(
      "ul",
      { class: "usage-totals" },
      figures.map(([figure, words]) => h("li", {}, h("strong", {}, figure), " ", words)),
    ),
    note(t("cost.hint"), unpriced),
  );
}

/** @type {(title: string, controls: Child, content: Child) => HTMLElement} */
const section = (title, controls, content) =>
  h("section", { "aria-label": title }, h("header", {}, h("h2", {}, title), controls), content);

/** @type {(label: string, query: import("../lib/api.js").Query, isChosen: boolean) => HTMLElement} */
const choice = (label, query, isChosen) =>
  h("a", { class: "button", href: addressWith(query), "aria-current": isChosen }, label);
