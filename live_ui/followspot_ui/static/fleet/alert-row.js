import { agentText } from "../lib/agent-text.js";
import { h } from "../lib/dom.js";
import { exitCode } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { actionAddress } from "../lib/router.js";
import { iconButton } from "../lib/widgets.js";
import { ageLabel, factList, projectOf } from "./pieces.js";
import { t } from "./texts.js";

/** @import { Alert } from "./frames.js" */
/** @import { Trouble } from "./troubles.js" */
/** @typedef {(trouble: Trouble, what: "acknowledge" | "mute", on: boolean) => void} Switcher */

/** @param {Alert} alert */
export function alertHeadline({ rule, exit_code: code, count, hidden, claim }) {
  if (rule === "verdict") return t(claim ? "alert.false_claim" : "rule.verdict");
  const headline = rule === "red_exit" && hidden ? t("alert.hidden") : t(`rule.${rule}`, { n: count });
  return !code || rule === "risky" ? headline : `${headline} · ${exitCode(code).replaceAll(" ", "\u00a0")}`;
}

/** @param {Alert} alert What its look says: only what fires, and nobody has seen, is loud. */
export function toneOf({ state, expired, acknowledged, rule }) {
  if (state === "resolved") return expired ? "expired" : "resolved";
  return acknowledged ? "acknowledged" : rule === "stuck" || rule === "risky" || rule === "cost" ? "warning" : "firing";
}

const ICONS = /** @type {const} */ ({
  firing: "cross",
  warning: "warning",
  acknowledged: "eye",
  resolved: "check",
  expired: "dash",
});

/**
 * @param {Trouble} trouble
 * @param {Switcher | null} flip Null for someone who may only look.
 */
export function alertContents(trouble, flip) {
  const alert = trouble.lead;
  const undelivered = Object.assign({}, ...trouble.alerts.map(({ failures }) => failures));
  const tone = toneOf(alert);
  const words = alert.claim ?? alert.last_words;
  const notes = [
    tone !== "firing" && tone !== "warning" && t(`alert.${tone}`),
    alert.muted && t("alert.muted"),
    alert.rule === "red_exit" && alert.count > 1 && t("alert.times", { n: alert.count }),
    alert.standing.length > 1 && t("more", { n: alert.standing.length - 1 }),
  ];
  return [
    icon(ICONS[tone]),
    h("a", { class: "alert-headline row-link", href: actionAddress(alert) }, alertHeadline(alert)),
    ageLabel(alert.time),
    alert.command && h("code", {}, agentText(alert.command)),
    alert.evidence && h("samp", {}, agentText(alert.evidence)),
    words && h("q", { title: t("alert.last_words") }, agentText(words)),
    Object.entries(undelivered).map(([name, reason]) =>
      h("p", { class: "alert-failure" }, t("alert.undelivered", { name, reason })),
    ),
    h(
      "p",
      { class: "alert-where" },
      factList([...notes.map((note) => note || null), alert.title ?? alert.session_id, projectOf(alert)]),
    ),
    flip && h("div", { class: "alert-buttons" }, buttons(trouble, flip)),
  ];
}

/**
 * @param {Trouble} trouble
 * @param {Switcher} flip
 */
function buttons(trouble, flip) {
  const alert = trouble.lead;
  /** @type {(what: "acknowledge" | "mute", on: boolean) => import("../lib/dom.js").Attributes} */
  const toggle = (what, on) => ({ "data-does": what, "aria-pressed": on, onclick: () => flip(trouble, what, !on) });
  return [
    alert.state === "firing" && iconButton("check", t("alert.acknowledge"), toggle("acknowledge", alert.acknowledged)),
    iconButton("mute", t("alert.mute"), toggle("mute", alert.muted)),
  ];
}
