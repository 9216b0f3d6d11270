// Links between a session and its subagents, both ways.

import { agentText } from "../lib/agent-text.js";
import { getJson, path } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { KeyedList } from "../lib/keyed-list.js";
import { sessionAddress } from "../lib/router.js";
import { sessionName, stateBadge } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { t } from "./texts.js";

/** @import { SessionRow } from "../lib/rows.js" */

/** @param {{red: number, failing: number}} trouble Of some subagents. */
export function troubleInside({ red, failing }) {
  if (failing > 0) {
    return h("span", { class: "badge", "data-state": "red" }, icon("cross"), t("child.failing", { n: failing }));
  }
  return red > 0 && h("span", { class: "badge red-inside" }, icon("cross"), t("child.red", { n: red }));
}

/**
 * What a link to a subagent shows.
 * @param {SessionRow} child
 * @param {import("./store.js").SessionStore} store Its parent's.
 */
export function childSummary(child, store) {
  return [
    icon("subtask"),
    h("span", { class: "child-name" }, agentText(sessionName(child))),
    h("span", { class: "child-size" }, common("count.actions", { n: child.counts.actions })),
    troubleInside(store.troubleIn(store.subagents.filter(({ child_id }) => child_id === child.id))),
    stateBadge(child.state),
  ];
}

/**
 * Lists every subagent, also those that no action is known to have started.
 * @param {import("./controller.js").Controller} controller
 */
export function createSubagentMenu(controller) {
  const button = h("button", { class: "button", popovertarget: "subagents" });
  const menu = h("nav", { class: "subagents", id: "subagents", popover: "auto", "aria-label": t("subagents") });
  /** @type {KeyedList<SessionRow>} */
  const list = new KeyedList(menu, {
    key: (child) => child.id,
    create: (child) => h("a", { class: "child", href: sessionAddress(child.id) }),
    watch: (child) => [child, controller.store.subagents, controller.store.report],
    update: (link, child) => fill(link, childSummary(child, controller.store)),
  });
  const element = h("div", {}, button, menu);
  const changed = changeDetector();
  const countChanged = changeDetector();
  return {
    element,
    paint() {
      const { store } = controller;
      if (!changed(store, store.versions.children, store.report)) return;
      const children = [...store.children.values()];
      element.hidden = children.length === 0;
      list.show(children);
      if (countChanged(children.length)) {
        fill(button, icon("subtask"), h("span", { class: "label" }, t("subagents")), children.length);
      }
    },
  };
}

/**
 * A link back to the action that started a subagent. It takes the parent's name once that has loaded.
 * @param {string} parentId
 * @param {string | null} callId
 */
export function parentLink(parentId, callId) {
  const link = h("a", { href: sessionAddress(parentId, { action: callId }), title: t("parent") }, t("parent"));
  getJson(path`api/v1/sessions/${parentId}`).then(
    (parent) => fill(link, agentText(sessionName(parent))),
    () => {},
  );
  return link;
}
