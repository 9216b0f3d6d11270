import { h, oncePerFrame } from "./dom.js";
import { KeyedList } from "./keyed-list.js";
import { lastAtMost } from "./sorted.js";

const OVERSCAN = 300;
const NEAR = 4;
const MEASURING_PASSES = 4;

/**
 * @template Item
 * @typedef {object} Windowing
 * @property {(item: Item) => number} estimate A row's height until it has been measured. Rows must have no margins.
 * @property {(items: Item[]) => void} [onWindow] Told which items are drawn, to fetch what they need.
 * @property {() => void} [onUnpin] Told when the person scrolls away from the end that the list was pinned to.
 */

/** @typedef {{key: string | number, offset: number}} Place A row, and how far it is scrolled past the top. */

/**
 * A list of any length, with rows of any height, of which only those near the viewport exist.
 * One row stays put when those above it come, go or change height: the top one, or one that has just been revealed.
 * @template Item
 */
export class WindowedList {
  /** Keeps the end in view until the person scrolls back. */
  pinned = false;

  /** @type {readonly Item[]} */
  #items = [];
  /** The top of each row, and then the bottom of the last. */
  #tops = [0];
  /** @type {Map<string | number, number>} */
  #heights = new Map();
  #placedAt = 0;
  /** The index of the row that was revealed, or -1 once the person has scrolled or clicked. */
  #revealed = -1;
  /** @type {Place | undefined} */
  #awaited;
  #window = h("div", { class: "windowed-rows" });
  #canvas = h("div", { class: "windowed-canvas" }, this.#window);
  #viewport;
  #rows;
  #list;

  /**
   * @param {HTMLElement} viewport An empty element with a bounded height.
   * @param {import("./keyed-list.js").Rows<Item> & Windowing<Item>} rows
   */
  constructor(viewport, rows) {
    this.#viewport = viewport;
    this.#rows = rows;
    this.#list = new KeyedList(this.#window, rows);
    viewport.classList.add("windowed");
    viewport.append(this.#canvas);
    viewport.addEventListener("scroll", () => {
      this.#noticeScrollingBack();
      if (!this.pinned) this.show(this.#items);
    });
    // Under a flood, the first pixels of a smooth scroll would be undone before they could be noticed.
    viewport.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && viewport.scrollTop > 0 && this.#unpin(), {
      passive: true,
    });
    viewport.addEventListener("click", () => (this.#revealed = -1), { capture: true });
    const resized = new ResizeObserver(oncePerFrame(() => this.show(this.#items)));
    resized.observe(viewport);
    resized.observe(this.#window);
  }

  /** @returns {Place | undefined} Undefined at the top. */
  get place() {
    const { scrollTop } = this.#viewport;
    if (scrollTop === 0) return this.#awaited;
    const index = this.#indexAt(scrollTop);
    return { key: this.#rows.key(this.#items[index]), offset: scrollTop - this.#tops[index] };
  }

  /** The list goes there as soon as it has items. */
  set place(place) {
    this.#awaited = place;
  }

  /** @param {readonly Item[]} items A new array whenever its contents have changed. */
  show(items) {
    this.#noticeScrollingBack();
    const { scrollTop } = this.#viewport;
    const keepsRevealed = this.#revealed >= 0 && !this.pinned && Math.abs(scrollTop - this.#placedAt) < 1;
    let anchor = keepsRevealed ? this.#revealed : this.#indexAt(scrollTop);
    let offset = scrollTop - this.#tops[anchor];
    if (items !== this.#items) {
      const before = this.#items;
      let same = 0;
      while (same < items.length && items[same] === before[same]) same++;
      this.#items = items;
      this.#stackFrom(same);
      if (anchor >= same && anchor < before.length && (scrollTop > 0 || keepsRevealed)) {
        const key = this.#rows.key(before[anchor]);
        anchor = items.findIndex((item) => this.#rows.key(item) === key);
      }
    }
    if (this.#awaited && items.length > 0 && this.#viewport.clientHeight > 0) {
      anchor = items.findIndex((item) => this.#rows.key(item) === this.#awaited?.key);
      offset = this.#awaited.offset;
      this.#awaited = undefined;
    }
    this.#revealed = keepsRevealed ? anchor : -1;
    this.#settle(() => (anchor < 0 ? 0 : this.#tops[anchor] + offset));
  }

  /**
   * Scrolls a row into view: the least that will do if it is near, else to the middle.
   * @param {number} index
   * @param {{centre?: boolean}} [options] To the middle in any case.
   */
  reveal(index, { centre = false } = {}) {
    if (index < 0 || index >= this.#items.length) return;
    this.#revealed = index;
    const { scrollTop, clientHeight } = this.#viewport;
    const top = () => this.#tops[index];
    const bottom = () => this.#tops[index + 1];
    if (centre || bottom() < scrollTop - OVERSCAN || top() > scrollTop + clientHeight + OVERSCAN) {
      this.#settle(() => (top() + bottom() - clientHeight) / 2);
    } else if (top() < scrollTop) this.#settle(top);
    else if (bottom() > scrollTop + clientHeight) this.#settle(() => bottom() - clientHeight);
  }

  /** Growth leaves `scrollTop` alone and shrinking leaves it at the end, so only a person can cause both. */
  #noticeScrollingBack() {
    const { scrollTop, scrollHeight, clientHeight } = this.#viewport;
    if (scrollTop < this.#placedAt - NEAR && scrollTop + clientHeight < scrollHeight - NEAR) this.#unpin();
  }

  #unpin() {
    if (!this.pinned) return;
    this.pinned = false;
    this.#rows.onUnpin?.();
  }

  /** @param {() => number} target Where the viewport should begin, by the heights known so far. */
  #settle(target) {
    const viewport = this.#viewport;
    const height = viewport.clientHeight;
    if (height === 0) return;
    const end = () => Math.max(0, this.#tops[this.#items.length] - height);
    const top = () => (this.pinned ? end() : Math.max(0, Math.min(target(), end())));
    let first = 0;
    let drawn = /** @type {Item[]} */ ([]);
    for (let pass = 0; pass < MEASURING_PASSES; pass++) {
      first = this.#indexAt(top() - OVERSCAN);
      drawn = this.#items.slice(first, this.#indexAt(top() + height + OVERSCAN) + 1);
      this.#list.show(drawn);
      if (!this.#measure(drawn)) break;
      this.#stackFrom(first);
    }
    this.#canvas.style.height = `${this.#tops[this.#items.length]}px`;
    this.#window.style.top = `${this.#tops[first]}px`;
    // Setting it needlessly would stop a fling on a touch screen.
    if (Math.abs(viewport.scrollTop - top()) >= 1) viewport.scrollTop = top();
    this.#placedAt = viewport.scrollTop;
    this.#rows.onWindow?.(drawn);
  }

  /**
   * @param {Item[]} drawn
   * @returns {boolean} Whether any height was news.
   */
  #measure(drawn) {
    let news = false;
    drawn.forEach((item, index) => {
      const { height } = this.#window.children[index].getBoundingClientRect();
      news ||= Math.abs(height - (this.#heights.get(this.#rows.key(item)) ?? -1)) > 0.5;
      this.#heights.set(this.#rows.key(item), height);
    });
    return news;
  }

  /** @param {number} start */
  #stackFrom(start) {
    const { key, estimate } = this.#rows;
    this.#tops.length = start + 1;
    for (let index = start; index < this.#items.length; index++) {
      const item = this.#items[index];
      this.#tops.push(this.#tops[index] + (this.#heights.get(key(item)) ?? estimate(item)));
    }
  }

  /** @param {number} y */
  #indexAt(y) {
    return Math.max(0, Math.min(lastAtMost(this.#tops, y), this.#items.length - 1));
  }
}
