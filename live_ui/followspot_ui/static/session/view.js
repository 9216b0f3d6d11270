import { fill } from "../lib/dom.js";
import { emptyState } from "../lib/widgets.js";

/**
 * @param {import("../main.js").Stage} stage
 * @param {string} id
 */
export function sessionView({ root }, id) {
  fill(root, emptyState("spinner", id));
}
