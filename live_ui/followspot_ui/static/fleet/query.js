// The fleet's part of the address. Its filters are spelt as the API spells them.

import { address } from "../lib/api.js";
import { currentQuery } from "../lib/router.js";
import { forServer } from "../search/dates.js";

/** The filters on how a session is doing. The totals stand for these, and so ignore them. */
export const STANDING = /** @type {const} */ (["attention", "state", "verdict", "red"]);
export const FILTERS = /** @type {const} */ ([
  "q",
  "agent",
  "project",
  "label",
  "model",
  "branch",
  "file",
  "since",
  "until",
  "session",
  "parent",
  ...STANDING,
]);
/** What else the address may hold, here and on the usage page. */
export const OPTIONS = ["view", "span", "reads", "by", "measure"];

/** @param {readonly string[]} [names] */
export const isFiltered = (names = FILTERS) => names.some((name) => currentQuery().get(name));

/** @param {readonly string[]} names */
export const cleared = (names) => Object.fromEntries(names.map((name) => [name, null]));

export function currentTab() {
  const view = currentQuery().get("view");
  return view === "red" || view === "text" || view === "alerts" ? view : "sessions";
}

/**
 * This page's address with some parameters changed.
 * @param {import("../lib/api.js").Query} changes
 */
export const addressWith = (changes) => address(location.href, changes).href;

/**
 * One of the page's views under the fleet's present filters, and these further ones.
 * @param {string} view
 * @param {import("../lib/api.js").Query} [more]
 */
export function addressUnderFilters(view, more) {
  const filters = [...currentQuery()].filter(([name]) => FILTERS.some((filter) => filter === name));
  return address(filters.length ? `${view}?${new URLSearchParams(filters)}` : view, more).href;
}

/**
 * A route of the API, asked for the sessions that the page shows.
 * @param {string} route
 */
export function filtered(route) {
  const url = address(route, { sort: "attention", fold: isFiltered() ? null : "true" });
  for (const [name, value] of currentQuery()) {
    if (name === "span" || FILTERS.some((filter) => filter === name))
      url.searchParams.append(name, forServer(name, value));
  }
  return url;
}
