// Gives each entry of the feed its type of line.

import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionOf, UNKNOWN } from "../lib/marks.js";
import { actionLine } from "./action-line.js";
import { foldLength, meaningOf } from "./entries.js";
import { messageLine } from "./message-line.js";
import { t } from "./texts.js";
import { turnLine } from "./turn-line.js";

/** @import { Controller } from "./controller.js" */
/** @typedef {{element: HTMLElement, paint: () => void}} Line */

const HEIGHTS = { action: 30, message: 56, turn: 48, fold: 26 };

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
