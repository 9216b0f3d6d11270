// The list of sessions. It scrolls as if it had them all, and asks the server for those in view.

import { changeDetector, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { WindowedList } from "../lib/windowed-list.js";
import { watchHold } from "./hold.js";
import { sessionRow } from "./session-row.js";
import { t } from "./texts.js";

/** @import { Group, Listing } from "./frames.js" */
/** @typedef {number | Group} Item A session's index, or a heading. */
/** @typedef {{start: number, limit: number, hold: boolean}} Window */
/** @typedef {{window: Window, place?: import("../lib/windowed-list.js").Place}} RunsPlace */

const HEADING_HEIGHT = 30;
/** The window moves by this many rows, with as many to spare at each end. */
const STEP = 10;
export const FIRST_WINDOW = { start: 0, limit: 4 * STEP, hold: false };

/**
 * @param {import("./model.js").FleetModel} model
 * @param {(window: Window) => void} onWindow
 * @param {AbortSignal} signal
 * @param {RunsPlace} left Where the person left the list.
 */
export function sessionList(model, onWindow, signal, left) {
  const viewport = h("div", { class: "runs" });
  const heldNote = h("p", { class: "held-note", hidden: true }, icon("pause"), t("held"));
  /** @type {WeakMap<HTMLElement, ReturnType<typeof sessionRow>>} */
  const painters = new WeakMap();
  const [groupsChanged, windowChanged] = [changeDetector(), changeDetector()];
  let wanted = left.window;
  let canDelete = false;
  let minute = 0;
  let rowHeight = 0;
  /** @type {Item[]} */
  let items = [];

  /** @param {Partial<Window>} change */
  function want(change) {
    wanted = { ...wanted, ...change };
    if (windowChanged(wanted.start, wanted.limit, wanted.hold)) onWindow(wanted);
  }

  /** @param {number} index */
  function placeOf(index) {
    const id = model.sessionAt(index)?.id ?? "";
    const { depths = {}, folded = {} } = model.listing ?? {};
    /** @param {Record<string, number>} byId An id may be "constructor". */
    const own = (byId) => (Object.hasOwn(byId, id) ? byId[id] : 0);
    return { depth: own(depths), folded: own(folded), canDelete };
  }

  const list = new WindowedList(viewport, {
    key: (/** @type {Item} */ item) => item,
    estimate: (item) => (typeof item === "number" ? rowHeight : HEADING_HEIGHT),
    watch: (item) => (typeof item === "number" ? [model.sessionAt(item), minute, ...Object.values(placeOf(item))] : []),
    create(item) {
      if (typeof item !== "number") return h("h2", { class: "list-heading" }, t(`group.${item}`));
      const row = h("div", { class: "run list-row" });
      painters.set(row, sessionRow(row));
      return row;
    },
    update(row, item) {
      if (typeof item !== "number") return;
      const session = model.sessionAt(item);
      setAttributes(row, { "data-loading": !session });
      if (session) painters.get(row)?.(session, placeOf(item));
      else row.removeAttribute("data-session");
    },
    onWindow(drawn) {
      const indexes = drawn.filter((item) => typeof item === "number");
      if (!indexes.length) return;
      const start = Math.max(0, Math.floor(indexes[0] / STEP) - 1) * STEP;
      const end = (Math.ceil((indexes[0] + indexes.length) / STEP) + 1) * STEP;
      want({ start, limit: Math.max(end - start, FIRST_WINDOW.limit) });
    },
  });
  list.place = left.place;
  watchHold(viewport, (hold) => want({ hold }), signal);

  return {
    element: h("div", { class: "fleet-pane" }, viewport, heldNote),
    /** @returns {RunsPlace} */
    place: () => ({ window: { ...wanted, hold: false }, place: list.place }),
    rewind() {
      viewport.scrollTop = 0;
      want({ start: 0 });
    },
    /** @param {{canDelete: boolean, minute: number}} context */
    paint(context) {
      ({ canDelete, minute } = context);
      rowHeight ||= Number.parseFloat(getComputedStyle(viewport).getPropertyValue("--row-height"));
      const { groups = {}, held = false } = model.listing ?? {};
      if (groupsChanged(JSON.stringify(groups))) items = itemsOf(groups);
      heldNote.hidden = !held;
      list.show(items);
    },
  };
}

/** @param {Listing["groups"]} groups */
function itemsOf(groups) {
  /** @type {Item[]} */
  const items = [];
  let index = 0;
  for (const [group, length] of Object.entries(groups)) {
    items.push(/** @type {Group} */ (group));
    for (const end = index + length; index < end; index++) items.push(index);
  }
  return items;
}
