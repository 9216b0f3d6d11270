// The totals, each a link to the sessions that it counts; and the tabs.

import { h, setAttributes } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { currentQuery } from "../lib/router.js";
import { addressWith, cleared, currentTab, isFiltered, STANDING } from "./query.js";
import { t } from "./texts.js";

/** @import { FleetModel } from "./model.js" */

/** @type {["attention" | "running" | "failing" | "unchecked" | "sessions", Record<string, string>][]} */
const TILES = [
  ["attention", { attention: "true" }],
  ["running", { state: "running" }],
  ["failing", { verdict: "failing" }],
  ["unchecked", { verdict: "unchecked" }],
  ["sessions", {}],
];

export function totalTiles() {
  const tiles = TILES.map(([name, filter]) => {
    const [count, words] = [h("strong"), h("span")];
    return { name, filter, count, words, link: h("a", { class: "tile", "data-total": name }, count, " ", words) };
  });
  return {
    element: h(
      "nav",
      { class: "tiles", "aria-label": t("totals") },
      tiles.map(({ link }) => link),
    ),
    /** @param {FleetModel["totals"]} totals */
    paint(totals) {
      const query = currentQuery();
      for (const { name, filter, count, words, link } of tiles) {
        const isChosen = isFiltered(STANDING) && STANDING.every((key) => query.get(key) === (filter[key] ?? null));
        const href = addressWith({ ...cleared(STANDING), ...(isChosen ? {} : filter), view: null });
        setAttributes(link, { href, "aria-current": isChosen, "data-zero": !totals?.[name] });
        setText(count, totals?.[name] === undefined ? "–" : number(totals[name]));
        setText(words, t(`total.${name}`, { n: totals?.[name] ?? 0 }));
      }
    },
  };
}

export function tabs() {
  const trouble = h(
    "span",
    { class: "tab-trouble", role: "img", "aria-label": t("delivery.trouble") },
    icon("warning"),
  );
  const links = /** @type {const} */ (["sessions", "text", "red", "alerts"]).map((name) => {
    const count = h("span", { class: "tab-count" });
    return {
      name,
      count,
      link: h("a", { "data-tab": name }, t(`tab.${name}`), " ", count, name === "alerts" && [" ", trouble]),
    };
  });
  return {
    element: h(
      "nav",
      { class: "fleet-tabs", "aria-label": t("tabs") },
      links.map(({ link }) => link),
    ),
    /**
     * @param {FleetModel} model
     * @param {number} firing
     */
    paint({ totals, destinations }, firing) {
      trouble.hidden = !destinations.some(({ error }) => error);
      // With these filters the total is not the length of the list.
      const counts = { sessions: 0, text: 0, red: isFiltered(["q", ...STANDING]) ? 0 : totals?.red, alerts: firing };
      for (const { name, count, link } of links) {
        const href = addressWith({ view: name === "sessions" ? null : name });
        setAttributes(link, { href, "aria-current": name === currentTab() ? "page" : null });
        setText(count, counts[name] ? number(counts[name]) : "");
      }
    },
  };
}

/** @type {(element: HTMLElement, text: string) => void} */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
