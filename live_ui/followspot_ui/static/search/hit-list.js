// The fleet's list of the places where the phrase stands in any session's text, newest first.

import { ageLabel, factList, projectOf } from "../fleet/pieces.js";
import { addressWith, currentTab, filtered, isFiltered } from "../fleet/query.js";
import { visible } from "../lib/agent-text.js";
import { address } from "../lib/api.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { currentQuery, sessionAddress, setQuery } from "../lib/router.js";
import { emptyState, errorState } from "../lib/widgets.js";
import { snippet, streamHits } from "./hits.js";
import { t } from "./texts.js";

/** @import { Ending, Hit } from "./hits.js" */
/** @typedef {{search: string, hits: Hit[], ending?: Ending, scrollTop: number}} Found */

const PAGE = 50;

/**
 * @param {AbortSignal} left Aborts when the view is left.
 * @param {Found} [earlier] What the person saw before they opened a hit.
 */
export function hitList(left, earlier) {
  const tally = h("span", { role: "status" });
  const reads = h("input", { type: "checkbox", onchange: () => setQuery({ reads: reads.checked ? "true" : null }) });
  const rows = h("div");
  const foot = h("div", { class: "hits-foot" });
  const viewport = h("div", { class: "hits-scroll" }, rows, foot);
  const heading = h("div", { class: "list-heading" }, tally, h("label", {}, reads, t("reads")));
  const offer = h("a", { class: "hits-offer" }, icon("search"), t("offer"));
  const element = h("div", { class: "hits" }, heading, viewport);
  const searchChanged = changeDetector();
  let searching = new AbortController();
  /** @type {Found} */
  let found = { search: "", hits: [], scrollTop: 0 };
  let restored = 0;
  // The list is taller until the rest of the page has come, and cannot scroll as far before then.
  const resizes = new ResizeObserver(() => viewport.scrollTop === restored && restorePlace());
  resizes.observe(viewport);
  left.addEventListener("abort", () => resizes.disconnect());

  /** @param {URL} search */
  function start(search) {
    searching.abort();
    searching = new AbortController();
    found =
      earlier?.ending && earlier.search === search.href ? earlier : { search: search.href, hits: [], scrollTop: 0 };
    earlier = undefined;
    reads.checked = search.searchParams.has("reads");
    fill(rows, found.hits.map(hitRow));
    if (found.ending) showEnding(found.ending);
    else if (search.searchParams.get("q")?.trim()) load("0");
    else show("", emptyState("search", t("prompt"), h("p", {}, t("advice"))));
    restorePlace();
  }

  function restorePlace() {
    viewport.scrollTop = found.scrollTop;
    restored = viewport.scrollTop;
  }

  /** @param {string} page */
  async function load(page) {
    const signal = AbortSignal.any([left, searching.signal]);
    const known = new Set(found.hits.map(keyOf));
    /** @param {Hit} hit */
    const add = (hit) => {
      if (known.has(keyOf(hit))) return; // newer hits have pushed it onto this page
      found.hits.push(hit);
      rows.append(hitRow(hit));
    };
    show(t("searching"), h("p", {}, icon("spinner")));
    setAttributes(viewport, { "aria-busy": true });
    try {
      found.ending = await streamHits(new URL(found.search), { page, limit: PAGE }, add, signal);
      showEnding(found.ending);
    } catch (error) {
      if (!signal.aborted)
        show(
          "",
          errorState(error, () => load(page)),
        );
    }
  }

  /** @param {Ending} ending */
  function showEnding({ next, incomplete }) {
    const n = found.hits.length;
    show(
      n ? t(next ? "found.some" : "found", { n }) : "",
      incomplete && h("p", { class: "fleet-notice", role: "alert" }, t("incomplete", { reason: incomplete })),
      next && h("p", {}, h("button", { class: "button", onclick: () => load(next) }, t("more"))),
      n === 0 && emptyState("search", t("nothing"), h("p", {}, t("advice"))),
    );
  }

  /** @type {(words: string, ...below: import("../lib/dom.js").Child[]) => void} */
  function show(words, ...below) {
    setAttributes(viewport, { "aria-busy": false });
    fill(tally, words);
    fill(foot, below);
  }

  return {
    element,
    /** A link to this list, for a person who sees only the sessions that the phrase names. */
    offer,
    place: () => ({ ...found, scrollTop: viewport.scrollTop }),
    /** @param {boolean} isShown */
    paint(isShown) {
      const isOffered = !isShown && isFiltered(["q"]) && currentTab() === "sessions";
      setAttributes(offer, { href: addressWith({ view: "text" }), hidden: !isOffered });
      element.hidden = !isShown;
      if (!isShown) return;
      const wanted = currentQuery().get("reads") === "true" ? "true" : null;
      const search = address(filtered("api/v1/search"), { reads: wanted, sort: null, fold: null, span: null });
      if (searchChanged(search.href)) start(search);
    },
  };
}

/** @param {Hit} hit */
const keyOf = (hit) => `${hit.position} ${hit.session_id}`;

/** @param {Hit} hit It opens its session with the same phrase, which marks it there too. */
function hitRow(hit) {
  const href = sessionAddress(hit.session_id, { action: hit.action_id, q: currentQuery().get("q") });
  const facts = [hit.title ?? hit.session_id, hit.agent, projectOf({ cwd: hit.project })];
  return h(
    "a",
    { class: "hit list-row row-link", href },
    snippet(hit),
    ageLabel(hit.time),
    h("span", { class: "hit-where", title: visible(facts[0] ?? "") }, factList(facts)),
  );
}
