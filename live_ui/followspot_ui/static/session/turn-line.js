// A turn's heading in the feed, with a strip of its actions.

import { isAlive, stopwatch } from "../lib/clock.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { dateAndTime, duration, hoursAndMinutes } from "../lib/format.js";
import { createStrip } from "./strip.js";
import { t } from "./texts.js";

/** @import { Controller } from "./controller.js" */
/** @import { Line } from "./feed-lines.js" */
/** @import { SessionStore } from "./store.js" */
/** @import { TurnRow } from "../lib/rows.js" */

const MARKS_IN_A_TURN = 256;

/**
 * @param {Controller} controller
 * @param {number} number
 * @returns {Line}
 */
export function turnLine(controller, number) {
  const caption = h("div", { class: "turn-caption" });
  const strip = createStrip(controller);
  const changed = { caption: changeDetector(), strip: changeDetector() };
  return {
    element: h("div", { class: "turn" }, caption, strip.element),
    paint() {
      const { store } = controller;
      const turn = store.turns[number];
      if (turn && changed.caption(turn, store.session?.state)) {
        fill(caption, h("h2", {}, t("turn", { number })), turnStart(turn), h("span", {}, turnLength(turn, store)));
      }
      if (changed.strip(store, store.versions.feed, controller.position))
        strip.show(store.extentOf(number), MARKS_IN_A_TURN);
    },
  };
}

/** @param {TurnRow} turn */
export const turnStart = ({ started }) => h("span", { title: dateAndTime(started) }, hoursAndMinutes(started));

/**
 * @param {TurnRow} turn
 * @param {SessionStore} store
 */
export function turnLength({ started, ended }, { session }) {
  if (ended === null && isAlive(session) && session?.state !== "silent") return stopwatch(started);
  return duration((ended ?? session?.updated ?? started) - started);
}
