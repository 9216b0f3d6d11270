// What comes between an action's header and its body: its checks, its error, and the way to its subagents.

import { agentText, errorText } from "../lib/agent-text.js";
import { h } from "../lib/dom.js";
import { sessionAddress } from "../lib/router.js";
import { evidenceOf } from "../lib/verdicts.js";
import { actionLink, dismissButton, finding } from "./evidence.js";
import { childSummary } from "./subagents.js";
import { t } from "./texts.js";

/** @import { ActionRow } from "../lib/rows.js" */
/** @import { SessionStore } from "./store.js" */

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
export function leadOf(action, store) {
  const { error, child_id, checks = [] } = action;
  const fate = fateOf(action, store);
  const children = store.childrenOf(action);
  return [
    (checks.length > 0 || fate) &&
      h(
        "div",
        { class: "action-checks" },
        checks.length > 0 && h("ul", { class: "findings" }, checks.map(checkItem)),
        fate,
      ),
    error && h("pre", { class: "action-error", tabindex: 0 }, errorText(error)),
    children.map((child) => h("a", { class: "child", href: sessionAddress(child.id) }, childSummary(child, store))),
    children.length === 0 && child_id && h("a", { class: "child", href: sessionAddress(child_id) }, t("child.open")),
  ];
}

/** @param {import("../lib/rows.js").Check} check */
function checkItem(check) {
  const subject = [
    h("strong", {}, `${t(`check.${check.kind}`)}: ${t(`result.${check.outcome}`)}`),
    h("small", {}, h("code", {}, agentText(check.name))),
  ];
  return finding(check.outcome, subject, evidenceOf(check));
}

/**
 * Whether its failure was fixed, and by what.
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
function fateOf({ id, status, failure, fixed_by, repeated_by }, store) {
  if (!failure && status === "failed") return h("p", { class: "fate" }, t("fate.none"));
  if (!failure || !store.session) return null;
  const later = failure === "fixed" ? fixed_by : failure === "repeated" && repeated_by;
  const own = { session_id: store.session.id, action_id: id };
  return h(
    "p",
    { class: "fate", "data-failure": failure },
    h("strong", {}, t(`fate.${failure}`)),
    later && [" ", actionLink(later, store)],
    (failure === "standing" || failure === "dismissed") && dismissButton(own, failure === "dismissed"),
  );
}
