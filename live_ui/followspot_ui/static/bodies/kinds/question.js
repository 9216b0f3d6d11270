import { agentText } from "../../lib/agent-text.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { card, note, reply } from "../parts.js";
import { t } from "../texts.js";

/** @import { ActionBody, Question } from "../types.js" */

/**
 * Each question with its options and its answer. An answer that fits no one question comes after them all.
 * @param {ActionBody} body
 */
export function question(body) {
  const unanswered = body.row.status === "pending" && card(t("answer"), note(t("answer.none")));
  return [body.questions.map(questionView), unanswered || reply(body, t("answer"))];
}

/** @param {Question} question */
function questionView({ text, options, answer }) {
  return h(
    "section",
    { class: "card question" },
    h("h3", {}, agentText(text)),
    options.length > 0 && h("ul", { class: "checklist" }, options.map(optionView)),
    answer !== null && h("p", { class: "answer" }, h("span", {}, t("answer")), h("span", {}, agentText(answer))),
  );
}

/** @param {Question["options"][number]} option */
function optionView({ label, description, chosen }) {
  return h(
    "li",
    { "data-status": chosen ? "chosen" : null },
    icon(chosen ? "check" : "ring"),
    h("span", {}, agentText(label), description && h("small", {}, agentText(description))),
    chosen && h("span", { class: "spoken-only" }, t("answer.chosen")),
  );
}
