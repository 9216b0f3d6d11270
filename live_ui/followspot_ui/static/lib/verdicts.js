// How a verdict, a failure and a risky action are shown, wherever they are.

import { t } from "../texts/common.js";
import { agentText } from "./agent-text.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { ActionRow, BlindSpot, Check, CheckRun, SessionRow, Verdict } from "./rows.js" */

export const VERDICTS = /** @type {const} */ (["failing", "unchecked", "passing", "none"]);
const RISKS = /** @type {const} */ (["force_push", "skipped_hooks", "deleted_test", "read_env"]);

/** @param {SessionRow | null} session Why its failures may have gone unseen, if they may. */
export const blindSpotOf = (session) =>
  session && (session.blind_spot ?? (session.exit_codes ? null : "no_exit_codes"));

/**
 * The verdict whose colour and sign to use. Nothing is green where failures may have gone unseen.
 * @param {Verdict} verdict
 * @param {boolean} isInDoubt
 */
export const toneOfVerdict = (verdict, isInDoubt) => (verdict === "passing" && isInDoubt ? "none" : verdict);

/**
 * @param {Verdict} verdict
 * @param {BlindSpot | null} [blindSpot]
 */
export function verdictLabel(verdict, blindSpot) {
  const tone = toneOfVerdict(verdict, Boolean(blindSpot));
  const title = blindSpot && t(`blind.${blindSpot}`);
  return h("span", { class: "verdict-label", "data-verdict": tone, title }, icon(tone), t(`verdict.${verdict}`));
}

/** @param {CheckRun} run Its command; or its name first, where the line does other things too. */
export function titleOfRun({ name, command }) {
  const isAlone = !/&&|;|<</.test(command) && command.includes(name.split(" ")[0]);
  return isAlone ? command : `${name} (${t("within")} ${command})`;
}

/** @param {string} cause What kept a failure out of the exit code. */
export const hiddenBy = (cause) => [t("hidden.by"), " ", h("code", {}, agentText(cause))];

/** @param {Check} check Such as "3 failed; hidden by | tail". */
export function evidenceOf({ evidence, hidden, hidden_by }) {
  const hiding = hidden && (hidden_by ? hiddenBy(hidden_by) : t("hidden"));
  if (!evidence && !hiding) return null;
  return h(
    "span",
    { class: "evidence" },
    evidence && h("samp", {}, agentText(evidence)),
    hiding && h("span", { class: "hiding" }, evidence && "; ", hiding),
  );
}

/** @param {ActionRow} action What became of its failure. */
export function failureLabel({ failure }) {
  return failure && h("span", { class: "failure-label", "data-failure": failure }, t(`failure.${failure}`));
}

/** @param {ActionRow} action A risk that has no name here is one of the user's own patterns. */
export function riskBadge({ risky }) {
  if (!risky) return null;
  const known = RISKS.find((risk) => risk === risky);
  const words = known ? t(`risk.${known}`) : t("risk");
  return h("span", { class: "badge risk", title: `${t("risk")}: ${known ? words : risky}` }, icon("flag"), words);
}
