// The search field and the filters. They only change the address, and show what it says.

import { visible } from "../lib/agent-text.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { currentQuery, setQuery } from "../lib/router.js";
import { iconButton } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { cleared, FILTERS, isFiltered } from "./query.js";
import { t } from "./texts.js";

/** @import { Facets } from "./frames.js" */

const TYPING_PAUSE_MS = 250;
const LONGEST_PHRASE = 500;
const STATES = /** @type {const} */ (["running", "waiting", "idle", "silent", "ended"]);

/** @param {AbortSignal} signal */
export function filterBar(signal) {
  const input = h("input", {
    type: "search",
    placeholder: t("search.hint"),
    "aria-label": t("search"),
    maxlength: LONGEST_PHRASE,
    spellcheck: "false",
    autocapitalize: "off",
    oninput: searchSoon,
    onkeydown: ({ key, target }) => key === "Escape" && !target.value && target.blur(),
  });
  const menus = /** @type {const} */ (["state", "agent", "project", "label"]).map(menu);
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
    focus: () => input.select(),
    /** @param {Facets | undefined} facets */
    paint(facets) {
      const phrase = currentQuery().get("q") ?? "";
      if (phraseChanged(phrase)) input.value = phrase;
      for (const { paint } of menus) paint(facets);
      clear.hidden = !isFiltered();
    },
  };
}

/** @param {"state" | keyof Facets} name */
function menu(name) {
  const element = h("select", {
    "aria-label": t(`filter.${name}`),
    onchange: () => setQuery({ [name]: element.value }),
  });
  const changed = changeDetector();
  /** @param {string} value */
  const labelOf = (value) => {
    const state = name === "state" && STATES.find((one) => one === value);
    return state ? common(`state.${state}`) : visible(value);
  };
  return {
    element,
    /** @param {Facets | undefined} facets */
    paint(facets) {
      const chosen = currentQuery().get(name) ?? "";
      const known = name === "state" ? STATES : (facets?.[name].toSorted() ?? []);
      const values = [...new Set([...known, chosen])].filter(Boolean);
      if (!changed(chosen, values.join("\n"))) return;
      fill(
        element,
        h("option", { value: "" }, t(`filter.${name}`)),
        values.map((value) => h("option", { value, selected: value === chosen }, labelOf(value))),
      );
      setAttributes(element, { hidden: !values.length, "data-chosen": chosen !== "" });
    },
  };
}
