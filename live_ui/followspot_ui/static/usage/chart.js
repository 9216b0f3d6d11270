// The chart of cost or tokens over time. Each bar leads to the sessions of its days.

import { DAY } from "../lib/clock.js";
import { fill, h } from "../lib/dom.js";
import { compactNumber, day, dollars } from "../lib/format.js";
import { calendarDay, midnight } from "../search/dates.js";
import { bar, note, tokensOf } from "./figures.js";
import { sessionsAddress } from "./query.js";
import { t } from "./texts.js";

/** @import { Group } from "./types.js" */
/** @typedef {"cost" | "tokens"} Measure */

const MOST_BARS = 92;

/**
 * Divides the time from the first day to the last into bars of whole days, including those without use.
 * @param {Group[]} days The oldest first.
 * @param {Measure} measure
 */
export function barsOf(days, measure) {
  const first = days[0]?.name ?? "";
  /** @param {Group} group */
  const daysIn = ({ name }) => (Date.parse(name ?? "") - Date.parse(first)) / (DAY * 1000);
  const length = days.length && daysIn(days[days.length - 1]) + 1;
  const step = Math.ceil(length / MOST_BARS) || 1;
  const bars = Array.from({ length: Math.ceil(length / step) }, (_, index) => ({
    since: midnight(first, index * step),
    until: midnight(first, Math.min((index + 1) * step, length) - 1),
    value: 0,
  }));
  for (const group of days) {
    bars[Math.floor(daysIn(group) / step)].value += measure === "cost" ? (group.cost.usd ?? 0) : tokensOf(group);
  }
  return { bars, step };
}

/**
 * @param {Group[]} days
 * @param {Measure} measure
 */
export function usageChart(days, measure) {
  const dated = days.filter(({ name }) => name !== null);
  const { bars, step } = barsOf(dated, measure);
  if (bars.length === 0) return null;
  const amount = measure === "cost" ? dollars : compactNumber;
  const highest = Math.max(...bars.map(({ value }) => value));
  const scale = t(step === 1 ? "chart.highest" : "chart.highest.days", { amount: amount(highest), n: step });
  const caption = note(scale);
  const links = bars.map(({ since, until, value }) => {
    const words = `${[...new Set([since, until].map(dayOf))].join(" – ")}: ${amount(value)}`;
    const href = value ? sessionsAddress({ since: calendarDay(since), until: calendarDay(until) }) : null;
    const onpointerenter = () => fill(caption, words);
    // The table by day gives the keyboard the same links.
    const attributes = { href, tabindex: -1, "aria-label": href && words, onpointerenter };
    return h("a", attributes, bar({ amount: value && value / highest }));
  });
  const ends = new Set([bars[0].since, bars[bars.length - 1].until].map(dayOf));
  return h(
    "div",
    { class: "usage-chart" },
    caption,
    h("div", { class: "usage-columns", onpointerleave: () => fill(caption, scale) }, links),
    h(
      "p",
      { class: "usage-note usage-axis" },
      [...ends].map((end) => h("span", {}, end)),
    ),
  );
}

/** @param {Date} date */
const dayOf = (date) => day(date.getTime() / 1000);
