// The usage page's tables.

import { projectOf } from "../fleet/pieces.js";
import { agentText, visible } from "../lib/agent-text.js";
import { h } from "../lib/dom.js";
import { compactNumber, duration, number } from "../lib/format.js";
import { costOf } from "../lib/widgets.js";
import { dayLabel } from "../search/dates.js";
import { bar, note, percent, tokensOf } from "./figures.js";
import { sessionsAddress } from "./query.js";
import { t } from "./texts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Command, Group, Grouping } from "./types.js" */

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child, class?: string}} Column
 */

const FIRST_ROWS = 10;

/**
 * @param {Group[]} groups
 * @param {Grouping} by
 * @param {import("./chart.js").Measure} measure
 */
export function spendingTable(groups, by, measure) {
  /** @param {Group} group */
  const amountOf = (group) => (measure === "cost" ? (group.cost.usd ?? 0) : tokensOf(group));
  const highest = groups.reduce((most, group) => Math.max(most, amountOf(group)), 0);
  const rows = by === "day" ? groups.toReversed() : groups.toSorted((a, b) => amountOf(b) - amountOf(a));
  /** @type {(kind: keyof Group["usage"]) => Column<Group>} */
  const tokens = (kind) => ({ title: t(kind), cell: ({ usage }) => compactNumber(usage[kind]), class: "wide-only" });
  return table(rows, [
    nameColumn(by),
    { title: "", cell: (group) => bar({ amount: highest && amountOf(group) / highest }), class: "bar-cell wide-only" },
    { title: t("cost"), cell: ({ cost }) => costOf(cost) },
    { title: t("tokens"), cell: (group) => compactNumber(tokensOf(group)) },
    tokens("input"),
    tokens("cached"),
    tokens("output"),
  ]);
}

/**
 * How often turns end failing or unchecked.
 * @param {Group[]} groups
 * @param {Grouping} by
 */
export function verdictTable(groups, by) {
  /** @param {Group} group */
  const shares = ({ turns, failing, unchecked }) => bar({ failing: failing / turns, unchecked: unchecked / turns });
  return table(
    groups.filter(({ turns }) => turns > 0).sort((a, b) => b.turns - a.turns),
    [
      nameColumn(by),
      { title: "", cell: shares, class: "bar-cell wide-only" },
      { title: t("turns"), cell: ({ turns }) => number(turns) },
      { title: t("failing"), cell: ({ failing, turns }) => percent(failing, turns) },
      { title: t("unchecked"), cell: ({ unchecked, turns }) => percent(unchecked, turns) },
    ],
  );
}

/** @param {Command[]} commands */
export function failureTable(commands) {
  return table(commands, [
    commandColumn(),
    { title: t("failures"), cell: ({ failures }) => number(failures) },
    { title: t("runs"), cell: ({ runs }) => number(runs) },
    { title: t("share"), cell: ({ failures, runs }) => percent(failures, runs) },
  ]);
}

/** @param {Command[]} commands */
export function durationTable(commands) {
  return table(commands, [
    commandColumn(),
    { title: t("total_time"), cell: ({ seconds }) => duration(seconds) },
    { title: t("runs"), cell: ({ runs }) => number(runs), class: "wide-only" },
    { title: t("longest"), cell: ({ longest }) => duration(longest) },
  ]);
}

/** @type {(by: Grouping) => Column<Group>} */
const nameColumn = (by) => ({ title: t(`by.${by}`), cell: ({ name }) => (name ? nameLink(name, by) : t("unknown")) });

/** @type {(name: string, by: Grouping) => Child} */
function nameLink(name, by) {
  const href = sessionsAddress(by === "day" ? { since: name, until: name } : { [by]: name });
  const label = by === "day" ? dayLabel("since", name) : by === "project" && projectOf({ cwd: name });
  return h("a", { href, title: visible(name) }, agentText(label || name));
}

/** @returns {Column<Command>} */
function commandColumn() {
  /** @param {Command} command */
  const cell = ({ name }) =>
    h("a", { href: sessionsAddress({ q: name, view: "text" }), title: visible(name) }, h("code", {}, agentText(name)));
  return { title: t("command"), cell };
}

/**
 * A table of the first rows, with a button for the rest. The first column names each row.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function table(rows, [first, ...columns]) {
  if (rows.length === 0) return note(t("none"));
  /** @param {Row} row */
  const line = (row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, first.cell(row)),
      columns.map((column) => h("td", { class: column.class }, column.cell(row))),
    );
  const titles = [first, ...columns].map((column) =>
    h(column.title ? "th" : "td", { class: column.class }, column.title),
  );
  const body = h("tbody", {}, rows.slice(0, FIRST_ROWS).map(line));
  const showAll = () => {
    for (const row of rows.slice(FIRST_ROWS)) body.append(line(row));
    more.remove();
  };
  const more = h("button", { class: "button quiet", onclick: showAll }, t("all", { n: rows.length }));
  return [h("table", {}, h("thead", {}, h("tr", {}, titles)), body), rows.length > FIRST_ROWS && more];
}
