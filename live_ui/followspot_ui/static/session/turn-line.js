// A turn in the feed: its heading with a strip of its actions, and at its end its verdict.

import { isAlive, stopwatch } from "../lib/clock.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { dateAndTime, duration, hoursAndMinutes } from "../lib/format.js";
import { blindSpotOf, verdictLabel } from "../lib/verdicts.js";
import { costOf } from "../lib/widgets.js";
import { actionLink, claimItems } from "./evidence.js";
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
        const cost = typeof turn.cost?.usd === "number" && costOf(turn.cost);
        const facts = [turnStart(turn), h("span", {}, turnLength(turn, store)), cost];
        fill(caption, h("h2", {}, t("turn", { number })), facts);
      }
      if (changed.strip(store, store.versions.feed, controller.position))
        strip.show(store.extentOf(number), MARKS_IN_A_TURN);
    },
  };
}

/**
 * @param {Controller} controller
 * @param {number} number
 * @returns {Line}
 */
export function outcomeLine(controller, number) {
  const element = h("div", { class: "outcome" });
  const changed = changeDetector();
  return {
    element,
    paint() {
      const { store, id } = controller;
      const turn = store.turns[number];
      if (!turn || !changed(turn, blindSpotOf(store.session))) return;
      const { verdict, standing = [], claims = [] } = turn;
      fill(
        element,
        h(
          "p",
          {},
          h("span", {}, t("turn.ended", { number })),
          verdict && verdict !== "none" && verdictLabel(verdict, blindSpotOf(store.session)),
          standing.map((action_id) => actionLink({ session_id: id, action_id }, store)),
        ),
        claims.length > 0 && h("ul", { class: "findings" }, claimItems(claims)),
      );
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
