import { changeDetector } from "./dom.js";

/**
 * @template Item
 * @typedef {object} Rows
 * @property {(item: Item) => string | number} key
 * @property {(item: Item) => HTMLElement} create Makes the empty row. It lives, and keeps the focus, while its key does.
 * @property {(row: HTMLElement, item: Item) => void} update Fills the row, at first and after each change.
 * @property {(item: Item) => unknown[]} [watch] What counts as a change. By default, another item under the same key.
 */

/**
 * Keeps an element's children in step with a list, touching only the rows that changed.
 * @template Item
 */
export class KeyedList {
  /** @type {Map<string | number, {row: HTMLElement, changed: (...values: unknown[]) => boolean}>} */
  #shown = new Map();
  #container;
  #rows;

  /**
   * @param {HTMLElement} container
   * @param {Rows<Item>} rows
   */
  constructor(container, rows) {
    this.#container = container;
    this.#rows = rows;
  }

  /** @param {readonly Item[]} items */
  show(items) {
    const { key, create, update, watch } = this.#rows;
    const wanted = new Set(items.map(key));
    for (const [name, { row }] of this.#shown) {
      if (wanted.has(name)) continue;
      row.remove();
      this.#shown.delete(name);
    }
    let next = this.#container.firstChild;
    for (const item of items) {
      const entry = this.#shown.get(key(item)) ?? { row: create(item), changed: changeDetector() };
      this.#shown.set(key(item), entry);
      if (entry.changed(...(watch ? watch(item) : [item]))) update(entry.row, item);
      if (entry.row === next) next = next.nextSibling;
      else this.#container.insertBefore(entry.row, next);
    }
  }
}
