import { Filter } from "../../live_ui/followspot_ui/static/session/filter.js";
import { SessionStore } from "../../live_ui/followspot_ui/static/session/store.js";

export function action(position, more = {}) {
  const usual = { type: "action", tool: "bash", kind: "terminal", status: "ok", object: "ls", error: null };
  return { id: `c${position}`, position, ...usual, ...more };
}

export const filterOf = (query = "") => new Filter(new URLSearchParams(query));

/** A store that has an outline, and turns that begin at these positions, but no rows. */
export function outlined(outline, ...starts) {
  const store = new SessionStore();
  const turns = starts.map((position, index) => ({ id: index + 1, position }));
  store.apply({ session: { counts: { feed: outline.length } }, turns });
  store.offerOutline(outline);
  return store;
}
