import { agentText } from "../../lib/agent-text.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { t } from "../texts.js";

/** @import { ActionBody } from "../types.js" */

const SIGNS = /** @type {const} */ ({ done: "check", in_progress: "right", cancelled: "dash", pending: "ring" });

/**
 * The items, with the finished ones ticked.
 * @param {ActionBody} body
 */
export const todo = (body) =>
  h("section", { class: "card" }, h("ul", { class: "checklist" }, body.todos.map(itemView)));

/** @param {ActionBody["todos"][number]} item */
function itemView(item) {
  const status = Object.hasOwn(SIGNS, item.status) ? /** @type {keyof typeof SIGNS} */ (item.status) : "pending";
  return h(
    "li",
    { "data-status": status },
    icon(SIGNS[status]),
    h("span", {}, agentText(item.text)),
    h("span", { class: "spoken-only" }, t(`todo.${status}`)),
  );
}
