// The filter on dates. The address holds calendar days, which are the reader's own.

import { fill, h, setAttributes } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { currentQuery, setQuery } from "../lib/router.js";
import { t } from "./texts.js";

const CALENDAR_DAY = /^\d{4}-\d\d-\d\d$/;
const RECENT_DAYS = [1, 7, 30];

/** @param {Date} date As YYYY-MM-DD. */
export const calendarDay = (date) =>
  new Date(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate())).toISOString().slice(0, 10);

/**
 * The local midnight that begins a day, or one so many days later.
 * @param {string} text YYYY-MM-DD
 */
export function midnight(text, daysLater = 0) {
  const date = new Date(`${text}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date;
}

/**
 * A filter's value for the API, which would take a day to be one of UTC. `until` includes its day.
 * @param {string} name
 * @param {string} value
 */
export function forServer(name, value) {
  if (!isDay(name, value)) return value;
  return midnight(value, name === "until" ? 1 : 0).toISOString();
}

/** @type {(name: string, value: string) => string | false} The value in the reader's words, if it is a day. */
export const dayLabel = (name, value) => isDay(name, value) && day(midnight(value).getTime() / 1000);

/** @type {(name: string, value: string) => boolean} */
const isDay = (name, value) =>
  (name === "since" || name === "until") && CALENDAR_DAY.test(value) && !Number.isNaN(midnight(value).getTime());

/** A button that opens a small form. */
export function datePicker() {
  const [since, until] = ["since", "until"].map((name) => h("input", { type: "date", name, max: "9998-12-31" }));
  const dialog = h("dialog", { class: "dates", "aria-label": t("dates"), closedby: "any" });
  /** @param {import("../lib/api.js").Query} range */
  const choose = (range) => {
    dialog.close();
    setQuery(range);
  };
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const days = [since.value, until.value];
    const [first, last] = days.every(Boolean) ? days.sort() : days;
    choose({ since: first, until: last });
  };
  /** @param {number} n */
  const recent = (n) => {
    const onclick = () => choose({ since: calendarDay(midnight(calendarDay(new Date()), 1 - n)), until: null });
    return h("button", { class: "button", onclick }, n === 1 ? t("dates.today") : t("dates.last", { n }));
  };
  const open = () => {
    for (const input of [since, until]) input.value = currentQuery().get(input.name) ?? "";
    dialog.showModal();
  };
  const button = h("button", { class: "button", "aria-haspopup": "dialog", onclick: open }, icon("clock"), t("dates"));
  fill(
    dialog,
    h("h2", {}, t("dates")),
    h(
      "div",
      {},
      RECENT_DAYS.map(recent),
      h("button", { class: "button", onclick: () => choose({ since: null, until: null }) }, t("dates.all")),
    ),
    h(
      "form",
      { onsubmit },
      h("label", {}, t("dates.since"), since),
      h("label", {}, t("dates.until"), until),
      h("button", { class: "button" }, t("dates.apply")),
    ),
  );
  return {
    element: h("div", { class: "date-picker" }, button, dialog),
    paint: () => setAttributes(button, { "data-chosen": currentQuery().has("since") || currentQuery().has("until") }),
  };
}
