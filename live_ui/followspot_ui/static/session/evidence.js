// The pieces of a verdict, each a link to the action that it rests on.

import { agentText } from "../lib/agent-text.js";
import { address, getJson, path, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionAddress } from "../lib/router.js";
import { mayChange } from "../lib/server-status.js";
import { explain } from "../lib/widgets.js";
import { pageRoute } from "./loader.js";
import { t } from "./texts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { ActionRef, ActionRow, Claim } from "../lib/rows.js" */

/** For each thing that can be said of a check or a claim, the verdict whose colour it has, and its sign. */
const LOOKS = /** @type {const} */ ({
  failed: ["failing", "cross"],
  passed: ["passing", "check"],
  unknown: ["none", "question"],
  dismissed: ["none", "dash"],
  changed: ["none", "edit"],
  contradicted: ["failing", "cross"],
  backed: ["passing", "check"],
  stale: ["unchecked", "clock"],
  unsupported: ["unchecked", "question"],
});
const WORST_FIRST = ["contradicted", "unsupported", "stale", "backed"];

/**
 * An item of a list of findings.
 * @param {keyof typeof LOOKS} look
 * @param {Child} subject
 * @param {Child} [detail]
 * @param {Child} [button]
 */
export function finding(look, subject, detail, button) {
  const [tone, sign] = LOOKS[look];
  return h(
    "li",
    { class: "finding", "data-verdict": tone },
    icon(sign),
    h("div", { class: "finding-subject" }, subject),
    button,
    detail && h("div", { class: "finding-detail" }, detail),
  );
}

/**
 * One finding for each sentence, which may speak of several kinds of check or have been said twice.
 * @param {Claim[]} claims
 */
export function claimItems(claims) {
  return [...new Set(claims.map(({ text }) => text))].map((text) => {
    const byKind = new Map(claims.filter((claim) => claim.text === text).map((claim) => [claim.kind, claim]));
    const own = [...byKind.values()].sort((a, b) => WORST_FIRST.indexOf(a.support) - WORST_FIRST.indexOf(b.support));
    const judgements = own.map(({ kind, support, session_id, action_id }) => {
      const words = [own.length > 1 && `${t(`check.${kind}`)} · `, t(`support.${support}`)];
      const href = session_id === null ? null : actionAddress({ session_id, action_id });
      return h("a", { class: "support", href, "data-verdict": LOOKS[support][0] }, words);
    });
    return finding(own[0].support, h("q", { title: text }, agentText(text)), judgements);
  });
}

/**
 * A link that is named after its action, once that has loaded.
 * @param {ActionRef} ref
 * @param {import("./store.js").SessionStore} store
 */
export function actionLink(ref, store) {
  const link = h("a", { class: "action-link", href: actionAddress(ref) }, t("tab.action"));
  /** @param {ActionRow} row */
  const name = (row) => fill(link, h("code", {}, agentText(row.gist ?? row.object ?? row.tool)));
  const known = ref.session_id === store.session?.id && store.actions.get(ref.action_id);
  if (known) name(known);
  else getJson(pageRoute(ref.session_id, "row"), { id: ref.action_id }).then(name, () => {});
  return link;
}

/**
 * Dismisses a failure, or undoes that. The live feed then brings the new verdict.
 * @param {ActionRef} ref
 * @param {boolean} isDismissed
 */
export function dismissButton({ session_id, action_id }, isDismissed) {
  const url = address(path`api/v1/sessions/${session_id}/actions/${action_id}/dismiss`);
  const failure = h("span", { role: "alert" });
  const flip = () =>
    request(url, { method: isDismissed ? "DELETE" : "POST" }).then(
      () => fill(failure),
      (error) => fill(failure, explain(error)),
    );
  const title = isDismissed ? null : t("dismiss.hint");
  const button = h("button", { class: "button quiet", title, onclick: flip }, t(isDismissed ? "undo" : "dismiss"));
  return mayChange() && h("span", { class: "dismissal" }, failure, button);
}
