// Numbers and times in the reader's language. Times are Unix seconds.

import { t } from "../texts/common.js";
import { perLanguage } from "./i18n.js";

const UNITS = /** @type {const} */ ([
  ["days", 86400],
  ["hours", 3600],
  ["minutes", 60],
  ["seconds", 1],
]);

const whole = perLanguage((code) => new Intl.NumberFormat(code));
const tenths = perLanguage((code) => new Intl.NumberFormat(code, { maximumFractionDigits: 1 }));
const short = perLanguage((code) => new Intl.NumberFormat(code, { notation: "compact" }));
const money = perLanguage((code) => new Intl.NumberFormat(code, { style: "currency", currency: "USD" }));
const clock = perLanguage((code) => new Intl.DateTimeFormat(code, { timeStyle: "short", hourCycle: "h23" }));
const date = perLanguage((code) => new Intl.DateTimeFormat(code, { dateStyle: "medium" }));
const dayOfYear = perLanguage((code) => new Intl.DateTimeFormat(code, { day: "numeric", month: "short" }));
const calendar = perLanguage(
  (code) => new Intl.DateTimeFormat(code, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" }),
);

/** @param {number} n */
export const number = (n) => whole().format(n);

/** @param {number} n Such as 12K. */
export const compactNumber = (n) => short().format(n);

/** @param {number} usd A sum under a cent is not shown as zero. */
export const dollars = (usd) => (usd > 0 && usd < 0.01 ? `<${money().format(0.01)}` : money().format(usd));

/** @param {number} code Its digits are not grouped. */
export const exitCode = (code) => t("status.exit", { code: String(code) });

/** @param {number} time */
export const hoursAndMinutes = (time) => formatTime(clock(), time);

/** @param {number} time */
export const day = (time) => formatTime(date(), time);

/**
 * A date, without the year if it is the present one.
 * @param {number} time
 * @param {number} present
 */
export function shortDay(time, present) {
  const [year, presentYear] = [time, present].map((seconds) => new Date(seconds * 1000).getFullYear());
  return year === presentYear ? formatTime(dayOfYear(), time) : day(time);
}

/** @param {number} time */
export const dateAndTime = (time) => formatTime(calendar(), time);

/**
 * @param {Intl.DateTimeFormat} format
 * @param {number} time
 */
function formatTime(format, time) {
  const moment = new Date(time * 1000);
  return Number.isNaN(moment.getTime()) ? "" : format.format(moment);
}

/** @param {number} seconds In its two largest units: "0.4 s", "3 min 5 s", "2 h 10 min". */
export function duration(seconds) {
  if (seconds < 10) return t("time.seconds", { n: tenths().format(Math.max(0, seconds)) });
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  const parts = UNITS.slice(largest, largest + 2).map(([unit, size], index) => {
    const n = Math.floor((index ? seconds % UNITS[largest][1] : seconds) / size);
    return n > 0 && t(`time.${unit}`, { n });
  });
  return parts.filter(Boolean).join(" ");
}
