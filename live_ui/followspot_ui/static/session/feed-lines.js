// Gives each entry of the feed its type of line.

import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionOf, UNKNOWN } from "../lib/marks.js";
import { snippet } from "../search/hits.js";
import { actionLine } from "./action-line.js";
import { foldLength, meaningOf } from "./entries.js";
import { messageLine } from "./message-line.js";
import { t } from "./texts.js";
import { outcomeLine, turnLine } from "./turn-line.js";

/** @import { Controller } from "./controller.js" */
/** @typedef {{element: HTMLElement, paint: () => void}} Line */

const HEIGHTS = { action: 30, message: 56, turn: 48, outcome: 40, fold: 26 };

/**
 * @param {Controller} controller
 * @param {Set<number>} unfolded
 */
export function feedLines(controller, unfolded) {
  /** @type {WeakMap<HTMLElement, Line>} */
  const lines = new WeakMap();
  /** @param {number} entry */
  const typeOf = (entry) => {
    const { type } = meaningOf(entry);
    if (type !== "row") return type;
    const mark = controller.store.marks[entry];
    return mark === UNKNOWN || actionOf(mark) ? "action" : "message";
  };
  const makers = {
    action: withHit(actionLine),
    message: withHit(messageLine),
    turn: turnLine,
    outcome: outcomeLine,
    fold: foldLine,
  };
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
 * Adds to a row the line of its text that has the phrase of a search.
 * @param {(controller: Controller, position: number) => Line} makeLine
 * @returns {typeof makeLine}
 */
function withHit(makeLine) {
  return (controller, position) => {
    const line = makeLine(controller, position);
    const below = h("div", { onclick: () => controller.pickAt(position) });
    const changed = changeDetector();
    return {
      element: h("div", {}, line.element, below),
      paint() {
        const hit = controller.filter.hits?.found.get(position);
        line.paint();
        if (changed(hit)) fill(below, hit && snippet(hit));
      },
    };
  };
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
      const { store } = controller;
      const folded = Array.from({ length: foldLength(store, start) }, (_, index) => store.rows.get(start + index));
      const n = folded.filter((row) => row?.type !== "message" || !row.reasoning).length;
      const words = [n < folded.length && t("reasoning"), n > 0 && t("housekeeping", { n })]
        .filter(Boolean)
        .join(" · ");
      const open = unfolded.has(start);
      if (!changed(open, words)) return;
      setAttributes(element, { "aria-expanded": open });
      fill(element, icon(open ? "down" : "right"), words);
    },
  };
}
