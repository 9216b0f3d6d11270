// What the fleet's lists have in common.

import { agentText } from "../lib/agent-text.js";
import { DAY, now } from "../lib/clock.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { dateAndTime, shortDay } from "../lib/format.js";
import { t } from "./texts.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * An element that is drawn again only when what it shows has changed.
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

/** @param {number} time In one unit, so that a screen of them is still. After a day it is a date. */
export function age(time) {
  const minutes = Math.floor((now() - time) / 60);
  if (minutes < 1) return t("age.now");
  if (minutes < 60) return t("age.minutes", { n: minutes });
  return now() - time < DAY ? t("age.hours", { n: Math.floor(minutes / 60) }) : shortDay(time, now());
}

/** @param {number} time */
export const ageLabel = (time) => h("span", { class: "age", title: dateAndTime(time) }, age(time));

/** @param {{repository?: string | null, cwd: string | null}} session A worktree belongs to its repository. */
export function projectOf({ repository, cwd }) {
  const folder = repository ?? cwd;
  return folder?.split(/[/\\]/).findLast(Boolean) ?? folder;
}

/** @param {(string | null | undefined)[]} facts What an agent said of itself, with dots between. */
export function factList(facts) {
  return facts.map((fact) => fact && h("span", { class: "fact" }, agentText(fact)));
}
