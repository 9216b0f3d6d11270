// The address is the page's state. Views change it, and draw what it says.

import { address, path } from "./api.js";

const changes = new EventTarget();

/** The address's path under the page's prefix: "", "sessions/ID", "usage" or "ask". */
export const currentPath = () => location.pathname.slice(new URL(document.baseURI).pathname.length);

export const currentQuery = () => new URLSearchParams(location.search);

/** The list of sessions, with the filters that it had when the person left it. */
export const fleetAddress = () => (currentPath() === "" ? location.href : (history.state?.fleet ?? document.baseURI));

/**
 * @param {string} id
 * @param {import("./api.js").Query} [query]
 */
export const sessionAddress = (id, query) => address(path`sessions/${id}`, query).href;

/** @param {{session_id: string, action_id: string | null}} action */
export const actionAddress = ({ session_id, action_id }) => sessionAddress(session_id, { action: action_id });

/**
 * @param {string | URL} url
 * @param {{replace?: boolean}} [options] `replace` for a step that Back should skip.
 */
export function navigate(url, { replace = false } = {}) {
  if (String(url) === location.href) return;
  history[replace ? "replaceState" : "pushState"]({ fleet: fleetAddress() }, "", url);
  changes.dispatchEvent(new Event("change"));
}

/**
 * Changes some parameters of the address and keeps the others.
 * @param {import("./api.js").Query} query
 * @param {{replace?: boolean}} [options]
 */
export function setQuery(query, options) {
  navigate(address(location.href, query), options);
}

/**
 * @param {() => void} listener
 * @param {AbortSignal} [signal]
 */
export function onNavigate(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

/** From now on Back, Forward and plain clicks on links to the page's own views load nothing. */
export function startRouter() {
  addEventListener("popstate", () => changes.dispatchEvent(new Event("change")));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link || link.target || event.defaultPrevented || !isPlainClick(event)) return;
    if (!link.href.startsWith(document.baseURI)) return;
    if (!/^(sessions\/[^/?]+|usage|ask)?(\?|$)/.test(link.href.slice(document.baseURI.length))) return;
    event.preventDefault();
    navigate(link.href);
  });
}

/** @param {MouseEvent} event */
function isPlainClick(event) {
  return event.button === 0 && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
}
