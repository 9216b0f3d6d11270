// How each type of line in the feed is drawn.

import { stopwatch } from "../lib/clock.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { dateAndTime, duration, hoursAndMinutes } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { actionOf, UNKNOWN } from "../lib/marks.js";
import { actionTitle, lineCounts } from "../lib/widgets.js";
import { foldLength, meaningOf } from "./entries.js";
import { messageLine } from "./message.js";
import { lookOf, statusSign } from "./status.js";
import { createStrip } from "./strip.js";
import { redInside } from "./subagents.js";
import { t } from "./texts.js";

/** @import { Controller } from "./controller.js" */
/** @import { SessionStore } from "./store.js" */
/** @import { ActionRow, TurnRow } from "../lib/rows.js" */
/** @typedef {{element: HTMLElement, paint: () => void}} Line */

const HEIGHTS = { action: 30, message: 56, turn: 48, fold: 26 };
const MARKS_IN_A_TURN = 256;
const WORTH_TIMING = 1;

/**
 * @param {Controller} controller
 * @param {Set<number>} unfolded
 */
export function feedLines(controller, unfolded) {
  /** @type {WeakMap<HTMLElement, Line>} */
  const lines = new WeakMap();
  /** @param {number} entry */
  const typeOf = (entry) => {
    if (entry < 0) return meaningOf(entry).type === "turn" ? "turn" : "fold";
    const mark = controller.store.marks[entry];
    return mark === UNKNOWN || actionOf(mark) ? "action" : "message";
  };
  const makers = { action: actionLine, message: messageLine, turn: turnLine, fold: foldLine };
  return {
    key: (/** @type {number} */ entry) => entry,
    estimate: (/** @type {number} */ entry) => HEIGHTS[typeOf(entry)],
    create: () => h("div"),
    // Each line knows best what it depends on, so all are asked on every paint.
    watch: () => [{}],
    /** @type {(holder: HTMLElement, entry: number) => void} */
    update(holder, entry) {
      const type = typeOf(entry);
      if (holder.dataset.line !== type) {
        const line = makers[type](controller, meaningOf(entry).at, unfolded);
        lines.set(holder, line);
        holder.dataset.line = type;
        fill(holder, line.element);
      }
      lines.get(holder)?.paint();
    },
  };
}

/**
 * @param {Controller} controller
 * @param {number} position
 * @returns {Line}
 */
function actionLine(controller, position) {
  const element = h("button", { class: "action-row", onclick: () => controller.pickAt(position) });
  const changed = changeDetector();
  return {
    element,
    paint() {
      const { store } = controller;
      const action = store.actionAt(position);
      const look = action && lookOf(action, store);
      setAttributes(element, {
        "data-id": action?.id,
        "data-state": look?.state,
        "aria-current": action !== undefined && action.id === controller.selectedId,
        "aria-label": action ? null : t("row.loading"),
      });
      if (!changed(action, look?.words, look?.sign, store.session?.cwd, action && store.childOf(action)?.counts.red))
        return;
      fill(element, action ? actionRowContent(action, store) : h("span", { class: "placeholder" }));
    },
  };
}

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
export function actionRowContent(action, store) {
  const took = (action.finished ?? action.time) - action.time;
  return [
    actionTitle(action, store.session?.cwd),
    redInside(store.childOf(action)?.counts.red ?? 0),
    action.added + action.removed > 0 && lineCounts(action),
    took >= WORTH_TIMING && h("span", { class: "took wide-only" }, duration(took)),
    statusSign(action, store),
  ];
}

/**
 * @param {Controller} controller
 * @param {number} number
 * @returns {Line}
 */
function turnLine(controller, number) {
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
  if (ended === null && (session?.state === "running" || session?.state === "waiting")) return stopwatch(started);
  return duration((ended ?? session?.updated ?? started) - started);
}

/**
 * @param {Controller} controller
 * @param {number} start
 * @param {Set<number>} unfolded
 * @returns {Line}
 */
function foldLine(controller, start, unfolded) {
  const element = h("button", {
    class: "fold",
    onclick() {
      if (!unfolded.delete(start)) unfolded.add(start);
      controller.pause();
      controller.changed();
    },
  });
  const changed = changeDetector();
  return {
    element,
    paint() {
      const [open, n] = [unfolded.has(start), foldLength(controller.store, start)];
      if (!changed(open, n)) return;
      setAttributes(element, { "aria-expanded": open });
      fill(element, icon(open ? "down" : "right"), t("housekeeping", { n }));
    },
  };
}
