// What the usage page's chart and tables have in common.

import { h } from "../lib/dom.js";
import { perLanguage } from "../lib/i18n.js";

/** @import { Group } from "./types.js" */

const percents = perLanguage((code) => new Intl.NumberFormat(code, { style: "percent" }));

/** @param {Group} group */
export const tokensOf = ({ usage }) => usage.input + usage.cached + usage.output;

/** @type {(part: number, whole: number) => string} A share that is not zero is not shown as zero. */
export function percent(part, whole) {
  if (whole === 0) return "–";
  return part > 0 && part / whole < 0.01 ? `<${percents().format(0.01)}` : percents().format(part / whole);
}

/**
 * A bar whose parts take these shares of its length.
 * @param {Record<string, number>} shares By each part's class.
 */
export function bar(shares) {
  const parts = Object.entries(shares).map(([name, share]) => {
    const part = h("span", { class: name, hidden: !share });
    part.style.flexBasis = `${100 * share}%`;
    return part;
  });
  return h("span", { class: "usage-bar" }, parts);
}

/** @param {...import("../lib/dom.js").Child} words */
export const note = (...words) => h("p", { class: "usage-note" }, words);
