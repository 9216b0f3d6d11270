// Numbers and times in the reader's language. Times are Unix seconds.

import { t } from "../texts/common.js";
import { perLanguage } from "./i18n.js";

const whole = perLanguage((code) => new Intl.NumberFormat(code));
const tenths = perLanguage((code) => new Intl.NumberFormat(code, { maximumFractionDigits: 1 }));
const short = perLanguage((code) => new Intl.NumberFormat(code, { notation: "compact" }));
const clock = perLanguage((code) => new Intl.DateTimeFormat(code, { timeStyle: "short", hourCycle: "h23" }));
const date = perLanguage((code) => new Intl.DateTimeFormat(code, { dateStyle: "medium" }));
const calendar = perLanguage(
  (code) => new Intl.DateTimeFormat(code, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" }),
);

/** @param {number} n */
export const number = (n) => whole().format(n);

/** @param {number} n Such as 12K. */
export const compactNumber = (n) => short().format(n);

/** @param {number} time */
export const hoursAndMinutes = (time) => formatTime(clock(), time);

/** @param {number} time */
export const day = (time) => formatTime(date(), time);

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
  if (seconds < 10) return t("time.seconds", { s: tenths().format(Math.max(0, seconds)) });
  const s = Math.floor(seconds);
  const [m, h, d] = [60, 3600, 86400].map((unit) => Math.floor(s / unit));
  if (m === 0) return t("time.seconds", { s });
  if (h === 0) return t("time.minutes", { m, s: s % 60 });
  return d === 0 ? t("time.hours", { h, m: m % 60 }) : t("time.days", { d, h: h % 24 });
}
