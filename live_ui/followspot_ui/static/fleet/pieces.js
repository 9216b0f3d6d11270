// What the fleet's lists have in common.

import { agentText } from "../lib/agent-text.js";
import { now } from "../lib/clock.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { dateAndTime } from "../lib/format.js";
import { t } from "./texts.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * An element that is drawn again only when what it shows has changed: a click on one that is being replaced is lost.
 * @param {HTMLElement} element
 */
export function slot(element) {
  const changed = changeDetector();
  return {
    element,
    /** @type {(shown: unknown, draw: () => Child) => void} */
    show(shown, draw) {
      if (changed(JSON.stringify(shown))) fill(element, draw());
    },
  };
}

/** @param {number} time In one unit, so that a screen of them is still. */
export function age(time) {
  const minutes = Math.floor((now() - time) / 60);
  if (minutes < 1) return t("age.now");
  if (minutes < 60) return t("age.minutes", { n: minutes });
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? t("age.hours", { n: hours }) : t("age.days", { n: Math.floor(hours / 24) });
}

/** @param {number} time */
export const ageLabel = (time) => h("span", { class: "age", title: dateAndTime(time) }, age(time));

/** @param {string | null} folder */
export const projectOf = (folder) => folder?.split(/[/\\]/).findLast(Boolean) ?? folder;

/** @param {(string | null | undefined)[]} facts What an agent said of itself, with dots between. */
export function factList(facts) {
  return facts.map((fact) => fact && h("span", { class: "fact" }, agentText(fact)));
}
