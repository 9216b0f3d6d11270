// A text of any size. It opens with some rows and gaps: a small gap fills in place, and a large one turns the
// whole sheet into a window that fetches rows as it scrolls.

import { agentText } from "../lib/agent-text.js";
import { address, getJson } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { Latest } from "../lib/latest.js";
import { explain } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { t } from "./texts.js";

/** @import { Body, Cell, Gap, Row, Span } from "./types.js" */
/** @typedef {{body: Body, name: string, diff: boolean, element: HTMLElement}} Sheet */

const FILLS_IN_PLACE = 600;
const PAGE = 300;
const ROW_HEIGHT = 19;
/** Browsers cannot scroll much further. */
const LONGEST_WINDOW = 500_000;

/**
 * @param {Body} body
 * @param {string} name
 */
export const downloadAddress = (body, name) => address(body.source, { sheet: name, download: 1 }).href;

/**
 * @param {Body} body
 * @param {string} name
 * @param {{diff?: boolean}} [options]
 */
export function sheetView(body, name, { diff = false } = {}) {
  const { digits, items } = body.sheets[name];
  const element = h("div", { class: diff ? "sheet diff" : "sheet", "data-sheet": name, "data-numbered": digits > 0 });
  const sheet = { body, name, diff, element };
  element.style.setProperty("--digits", String(digits));
  fill(
    element,
    h(
      "div",
      {},
      items.map((item) => (Array.isArray(item) ? rowView(item, diff) : gapView(sheet, item))),
    ),
  );
  return element;
}

/** @param {Span[]} spans */
export function spansView(spans) {
  return spans.map((span) =>
    typeof span === "string" ? agentText(span) : h("span", { class: classesOf(span[1]) }, agentText(span[0])),
  );
}

/** @param {string} style */
const classesOf = (style) => style.replace(/\S+/g, "s-$&");

/**
 * @param {Row} row
 * @param {boolean} diff
 */
function rowView(row, diff) {
  if (row.length === 1) return cellView(row[0], diff ? ["old_number", "number"] : ["number"]);
  return h("div", { class: "pair" }, cellView(row[0], ["old_number"]), cellView(row[1], ["number"]));
}

/**
 * Numbers and signs are drawn by the style sheet, so that a copied selection holds only the text.
 * @param {Cell | null} cell
 * @param {("old_number" | "number")[]} gutters
 */
function cellView(cell, gutters) {
  const tag = cell?.sign === "+" ? "ins" : cell?.sign === "-" ? "del" : "span";
  return h(
    "div",
    { class: "line", "data-sign": cell ? cell.sign : "blank" },
    gutters.map((name) => h("span", { class: "gutter", "data-number": cell?.[name] })),
    h(tag, { class: "text" }, cell && spansView(cell.spans)),
  );
}

/**
 * @param {Sheet} sheet
 * @param {number} start
 * @param {number} count
 * @returns {Promise<Row[]>}
 */
async function loadRows({ body, name }, start, count) {
  return (await getJson(body.source, { sheet: name, page: start, limit: count })).rows;
}

/**
 * @param {Sheet} sheet
 * @param {Gap} gap
 */
function gapView(sheet, { start, stop, unchanged }) {
  const n = stop - start;
  async function open() {
    if (n > FILLS_IN_PLACE) return showWindow(sheet, start);
    try {
      element.replaceWith(...(await loadRows(sheet, start, n)).map((row) => rowView(row, sheet.diff)));
    } catch (error) {
      fill(button, icon("warning"), explain(error));
    }
  }
  const button = h("button", { onclick: open }, icon("unfold"), t(unchanged ? "gap.unchanged" : "gap.more", { n }));
  const element = h("div", { class: "gap" }, button, !unchanged && downloadLink(sheet));
  return element;
}

/** @param {Sheet} sheet */
function downloadLink({ body, name }) {
  return h("a", { href: downloadAddress(body, name), download: "" }, icon("download"), t("download"));
}

/**
 * @param {Sheet} sheet
 * @param {number} start The row to open at.
 */
function showWindow(sheet, start) {
  const total = sheet.body.sheets[sheet.name].length;
  const indexes = Array.from({ length: Math.min(total, LONGEST_WINDOW) }, (_, index) => index);
  /** @type {Map<number, Row[]>} */
  const pages = new Map();
  const pageOf = (/** @type {number} */ index) => Math.floor(index / PAGE);
  const rowAt = (/** @type {number} */ index) => pages.get(pageOf(index))?.[index % PAGE];
  const size =
    total > indexes.length ? t("window.part", { shown: indexes.length, n: total }) : t("window.size", { n: total });
  const note = h("span", {}, size);
  const viewport = h("div", { class: "sheet-window", tabindex: 0 });
  sheet.element.classList.add("opened");
  fill(sheet.element, viewport, h("div", { class: "gap" }, note, downloadLink(sheet)));

  /** @type {Latest<number>} */
  const latest = new Latest(async (page) => {
    if (pages.has(page)) return;
    try {
      pages.set(page, await loadRows(sheet, page * PAGE, PAGE));
      fill(note, size);
      list.show(indexes);
    } catch (error) {
      fill(note, explain(error));
    }
  });
  const list = new WindowedList(viewport, {
    key: (/** @type {number} */ index) => index,
    estimate: () => ROW_HEIGHT,
    watch: (index) => [rowAt(index)],
    create: () => h("div"),
    update: (holder, index) => fill(holder, rowView(rowAt(index) ?? [{ spans: [] }], sheet.diff)),
    onWindow(drawn) {
      const missing = drawn.map(pageOf).find((page) => !pages.has(page));
      if (missing !== undefined) latest.ask(missing);
    },
  });
  list.show(indexes);
  list.reveal(Math.min(start, indexes.length - 1));
  viewport.focus({ preventScroll: true });
}
