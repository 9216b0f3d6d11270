// The phrase inside one session: which rows have it in their text, and where it stands in the inspector.

import { address } from "../lib/api.js";
import { oncePerFrame } from "../lib/dom.js";
import { LONGEST_PHRASE, streamHits } from "./hits.js";

const PAGE = 1000;
const LEAST_PAUSE_MS = 1000;
const PAUSE_PER_MS = 5;
const MOST_MARKS = 500;

/** All hits of a phrase in one session. They arrive from the newest. */
export class SessionHits {
  /** @type {Map<number, import("./hits.js").Hit>} By position in the feed. */
  found = new Map();
  /** Whether the session has been searched to its start. */
  isComplete = false;
  #isOutdated = false;
  #isRunning = false;
  #search;
  #changed;
  #signal;

  /**
   * @param {string} session
   * @param {string} phrase
   * @param {() => void} changed
   * @param {AbortSignal} signal
   */
  constructor(session, phrase, changed, signal) {
    this.#search = address("api/v1/search", { session, q: phrase.slice(0, LONGEST_PHRASE), reads: "true" });
    this.#changed = changed;
    this.#signal = signal;
  }

  /** Searches the session, again if it has changed or the search fails. Each time reads all of it, so it pauses. */
  async update() {
    this.#isOutdated = true;
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.#isOutdated && !this.#signal.aborted) {
      const began = performance.now();
      this.#isOutdated = false;
      await this.#readPages().catch(() => {
        this.#isOutdated = true;
      });
      const pause = Math.max(LEAST_PAUSE_MS, PAUSE_PER_MS * (performance.now() - began));
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    this.#isRunning = false;
  }

  async #readPages() {
    /** @param {import("./hits.js").Hit} hit */
    const add = (hit) => {
      if (!this.found.has(hit.position)) this.found.set(hit.position, hit);
      this.#changed();
    };
    /** @type {string | null} */
    let page = "0";
    while (page !== null) ({ next: page } = await streamHits(this.#search, { page, limit: PAGE }, add, this.#signal));
    this.isComplete = true;
    this.#changed();
  }
}

/**
 * Keeps a phrase marked in an element, whose content is not touched. Returns the function that sets the phrase.
 * @param {Element} element
 * @param {AbortSignal} signal
 */
export function markPhrase(element, signal) {
  let phrase = "";
  const mark = oncePerFrame(() => {
    if (!signal.aborted) CSS.highlights?.set("phrase", new Highlight(...rangesOf(phrase, element)));
  });
  const observer = new MutationObserver(() => phrase && mark());
  observer.observe(element, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
  return (/** @type {string} */ latest) => {
    if (latest !== phrase) mark();
    phrase = latest;
  };
}

/**
 * Highlighted code is cut into many text nodes, so a match may span several.
 * @param {string} phrase
 * @param {Element} element
 */
function* rangesOf(phrase, element) {
  if (!phrase.trim()) return;
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  /** @type {{node: Node, start: number}[]} */
  const pieces = [];
  let text = "";
  while (walker.nextNode()) {
    pieces.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.nodeValue;
  }
  let [piece, count] = [0, 0];
  /** @type {(offset: number) => [Node, number]} Offsets must come in order. */
  const placeOf = (offset) => {
    while (pieces[piece + 1]?.start <= offset) piece++;
    return [pieces[piece].node, offset - pieces[piece].start];
  };
  for (const match of text.matchAll(new RegExp(phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu"))) {
    if (count++ === MOST_MARKS) return;
    const range = new Range();
    range.setStart(...placeOf(match.index));
    range.setEnd(...placeOf(match.index + match[0].length));
    yield range;
  }
}
