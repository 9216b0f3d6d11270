// A strip of marks, one an action, in its kind's colour. Red ones are also taller, and pending ones hollow.

import { h, setAttributes } from "../lib/dom.js";
import { KeyedList } from "../lib/keyed-list.js";
import { t as common } from "../texts/common.js";
import { cellsOf } from "./cells.js";
import { lookOf } from "./status.js";
import { t } from "./texts.js";

/** With more turns than this, gaps between them would crowd out the marks. */
const MOST_GAPS = 40;

/** @param {import("./controller.js").Controller} controller */
export function createStrip(controller) {
  // The keyboard has j, k and n, which serve it better than hundreds of tab stops would.
  const element = h("div", { class: "strip", role: "img" });
  /** @type {KeyedList<import("./cells.js").Cell & {current: boolean, opensTurn: boolean}>} */
  const list = new KeyedList(element, {
    key: (cell) => cell.start,
    watch: (cell) => [
      cell.position,
      cell.action.kind,
      cell.action.status,
      cell.action.red,
      cell.current,
      cell.opensTurn,
    ],
    create() {
      const mark = h("span", {
        class: "mark",
        onclick: () => controller.pickAt(Number(mark.dataset.position)),
        onpointerenter: () => setAttributes(mark, { title: hint(controller.store, mark) }),
      });
      return mark;
    },
    update: (mark, { position, action, current, opensTurn }) =>
      setAttributes(mark, {
        "data-position": position,
        "data-kind": action.kind,
        "data-status": action.red ? "red" : action.status,
        "data-current": current,
        "data-opens-turn": opensTurn,
      }),
  });

  return {
    element,
    /**
     * @param {[number, number]} extent
     * @param {number} most
     */
    show(extent, most) {
      const { store, position } = controller;
      const { cells, size, actions, red } = cellsOf(store, extent, most);
      const turnStarts =
        size === 1 && store.turns.length <= MOST_GAPS ? store.turns.flatMap((turn) => turn?.position ?? []) : [];
      list.show(
        cells.map((cell, index) => ({
          ...cell,
          current: cell.start <= position && position < (cells[index + 1]?.start ?? extent[1]),
          opensTurn: index > 0 && turnStarts.some((start) => cells[index - 1].start < start && start <= cell.start),
        })),
      );
      const label = `${common("count.actions", { n: actions })}, ${common("count.red", { n: red })}`;
      setAttributes(element, { "aria-label": label, hidden: actions === 0 });
    },
  };
}

/**
 * @param {import("./store.js").SessionStore} store
 * @param {HTMLElement} mark
 */
function hint(store, { dataset }) {
  const action = store.actionAt(Number(dataset.position));
  const kind = common(`kind.${/** @type {import("../lib/rows.js").Kind} */ (dataset.kind)}`);
  if (!action) return kind;
  const { red } = store.troubleIn(store.subagentsAt(action.position));
  const status = red > 0 ? t("child.red", { n: red }) : lookOf(action, store).words;
  return `${kind}: ${action.gist ?? action.object ?? action.tool}\n${status}`;
}
