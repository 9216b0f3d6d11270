// The usage page's part of the address. Its filters are the fleet's.

import { addressUnderFilters, filtered } from "../fleet/query.js";
import { address } from "../lib/api.js";
import { currentQuery } from "../lib/router.js";

/** @import { Grouping } from "./types.js" */

export const GROUPINGS = /** @type {const} */ (["project", "model", "agent", "day"]);

export const currentGrouping = () => GROUPINGS.find((by) => by === currentQuery().get("by")) ?? GROUPINGS[0];

/** @param {Grouping} by */
export function usageRoute(by) {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return address(filtered("api/v1/usage"), { by, timezone, sort: null, fold: null, span: null });
}

/**
 * The list of sessions under the present filters and these further ones.
 * @param {import("../lib/api.js").Query} [more]
 */
export const sessionsAddress = (more) => addressUnderFilters("./", more);
