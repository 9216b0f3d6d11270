// The search field and the filters. They only change the address, and show what it says.

import { visible } from "../lib/agent-text.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { currentQuery, setQuery } from "../lib/router.js";
import { VERDICTS } from "../lib/verdicts.js";
import { iconButton } from "../lib/widgets.js";
import { datePicker, dayLabel } from "../search/dates.js";
import { LONGEST_PHRASE } from "../search/hits.js";
import { t as common } from "../texts/common.js";
import { slot } from "./pieces.js";
import { cleared, FILTERS, isFiltered, OPTIONS } from "./query.js";
import { t } from "./texts.js";

/** @import { Facets } from "./frames.js" */

const TYPING_PAUSE_MS = 250;
/** The server gives no more values than this for a menu. */
const MOST_CHOICES = 200;
const MENUS = /** @type {const} */ (["verdict", "state", "agent", "project", "label"]);
const STATES = /** @type {const} */ (["running", "waiting", "idle", "silent", "ended"]);

/**
 * @param {AbortSignal} signal
 * @param {string} [hint] What the phrase is looked for in.
 */
export function filterBar(signal, hint = t("search.hint")) {
  const input = h("input", {
    type: "search",
    placeholder: hint,
    "aria-label": t("search"),
    maxlength: LONGEST_PHRASE,
    spellcheck: "false",
    autocapitalize: "off",
    oninput: searchSoon,
    onkeydown: ({ key, target }) => key === "Escape" && !target.value && target.blur(),
  });
  const menus = [...MENUS.map(menu), datePicker()];
  const chips = slot(h("ul", { class: "filter-chips", "aria-label": t("filters") }));
  const clear = h(
    "button",
    { class: "button quiet", onclick: () => setQuery(cleared(FILTERS)) },
    icon("cross"),
    t("filters.clear"),
  );
  const opener = iconButton("filter", t("filters"), {
    class: "button filter-opener",
    "aria-expanded": false,
    onclick: () => setAttributes(opener, { "aria-expanded": opener.ariaExpanded !== "true" }),
  });
  const phraseChanged = changeDetector();
  let timer = 0;

  function searchSoon() {
    clearTimeout(timer);
    // Back undoes a whole search, and not each of its letters.
    const search = () => setQuery({ q: input.value }, { replace: currentQuery().has("q") && input.value !== "" });
    timer = setTimeout(() => {
      phraseChanged(input.value);
      search();
    }, TYPING_PAUSE_MS);
  }
  signal.addEventListener("abort", () => clearTimeout(timer));

  return {
    element: h(
      "search",
      { class: "filter-bar" },
      h("label", { class: "field" }, icon("search"), input),
      opener,
      h(
        "div",
        { class: "filter-menus" },
        menus.map(({ element }) => element),
      ),
      clear,
    ),
    chips: chips.element,
    focus: () => input.select(),
    /** @param {Facets | undefined} facets */
    paint(facets) {
      const phrase = currentQuery().get("q") ?? "";
      if (phraseChanged(phrase)) input.value = phrase;
      for (const { paint } of menus) paint(facets);
      chips.show(location.search, activeFilters);
      clear.hidden = !isFiltered();
    },
  };
}

/** A link for each filter in the address, which takes it away. A wide page leaves out those that its menus show. */
function activeFilters() {
  const query = currentQuery();
  return [...query].map(([name, value]) => {
    const filter = FILTERS.find((one) => one === name);
    if (!value || OPTIONS.includes(name) || filter === "q" || (name === "attention" && value !== "true")) return null;
    const without = new URL(location.href);
    without.searchParams.delete(name, value);
    const isInMenu = MENUS.some((menu) => menu === name) && query.get(name) === value;
    const kind = t(`filter.${filter ?? "unknown"}`);
    const words = name === "attention" ? kind : `${kind}: ${filter ? labelOf(name, value) : visible(name)}`;
    return h(
      "li",
      { class: isInMenu ? "narrow-only" : filter ? null : "ignored" },
      h("a", { href: without.href, title: t("filter.remove") }, h("span", {}, words), icon("cross")),
    );
  });
}

/** @type {(name: string, value: string) => string} */
function labelOf(name, value) {
  const state = name === "state" && STATES.find((one) => one === value);
  const verdict = name === "verdict" && VERDICTS.find((one) => one === value);
  return state
    ? common(`state.${state}`)
    : verdict
      ? common(`verdict.${verdict}`)
      : dayLabel(name, value) || visible(value);
}

/** @param {(typeof MENUS)[number]} name */
function menu(name) {
  const element = h("select", {
    "aria-label": t(`filter.${name}`),
    onchange: () => setQuery({ [name]: element.value }),
  });
  const changed = changeDetector();
  return {
    element,
    /** @param {Facets | undefined} facets */
    paint(facets) {
      const chosen = currentQuery().get(name) ?? "";
      const known = name === "state" ? STATES : name === "verdict" ? VERDICTS : (facets?.[name].toSorted() ?? []);
      const values = [...new Set([...known, chosen])].filter(Boolean);
      if (!changed(chosen, values.join("\n"))) return;
      fill(
        element,
        h("option", { value: "" }, t(`filter.${name}`)),
        values.map((value) => h("option", { value, selected: value === chosen }, labelOf(name, value))),
        known.length >= MOST_CHOICES && h("option", { disabled: true }, t("filter.cut", { n: MOST_CHOICES })),
      );
      setAttributes(element, { hidden: !values.length, "data-chosen": chosen !== "" });
    },
  };
}
