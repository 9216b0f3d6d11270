// A finished answer: its words, its sources, what the model was given, and what it cost.

import { proseView } from "../bodies/prose.js";
import { agentText } from "../lib/agent-text.js";
import { getJson, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionAddress } from "../lib/router.js";
import { costOf, tokenCount } from "../lib/widgets.js";
import { t } from "./texts.js";

/** @import { Answer, Citation, Step } from "./types.js" */

const CITATION = /\[#(\d+)\]/;

/**
 * @param {Answer} answer
 * @param {string} [instructions] The model's, where they are known.
 */
export function answerView(answer, instructions) {
  const words = h("div", { class: "answer-words" }, h("p", { class: "answer-plain" }, agentText(answer.text)));
  const withCitations = (/** @type {string} */ text) =>
    text.split(CITATION).map((piece, index) => (index % 2 ? marker(Number(piece), answer) : agentText(piece)));
  getJson(path`page/questions/${answer.id}`).then(
    ({ prose }) => fill(words, proseView(prose, withCitations)),
    () => {}, // the plain text stays
  );
  return h(
    "div",
    { class: "answer" },
    answer.text && words,
    answer.error && h("p", { class: "answer-error", role: "alert" }, icon("warning"), agentText(answer.error)),
    answer.citations.length > 0 &&
      h("ul", { class: "answer-sources", "aria-label": t("sources") }, answer.citations.map(sourceLine)),
    answer.text && h("p", { class: "ask-note" }, t(answer.citations.length ? "caution" : "no.sources")),
    h(
      "details",
      { class: "answer-given" },
      h("summary", {}, t("given")),
      instructions && h("details", {}, h("summary", {}, t("instructions")), h("pre", {}, instructions)),
      answer.steps.map(stepView),
    ),
    h(
      "p",
      { class: "ask-note answer-spend" },
      h("span", {}, agentText(answer.model)),
      tokenCount(answer.usage),
      answer.cost && costOf(answer.cost),
    ),
  );
}

/** @param {Step} step */
export const stepTitle = (step) => h("code", {}, agentText(`${step.tool} ${JSON.stringify(step.arguments)}`));

/** @param {Step} step */
function stepView(step) {
  const given = step.result ?? step.error;
  const body = given ? h("pre", {}, agentText(given)) : h("p", { class: "ask-note" }, t("not.logged"));
  return h("details", {}, h("summary", {}, stepTitle(step)), body);
}

/**
 * @param {number} number
 * @param {Answer} answer
 */
function marker(number, answer) {
  const citation = answer.citations.find((one) => one.number === number);
  const attributes = { class: "citation", "data-verified": String(citation?.verified ?? false) };
  const label = citation?.verified ? String(number) : `${number}?`;
  if (!citation?.session_id) return h("span", { ...attributes, title: t("source.unknown") }, label);
  return h("a", { ...attributes, href: addressOf(citation), title: verdictOn(citation) }, label);
}

/** @param {Citation} citation */
function sourceLine(citation) {
  const words = citation.verified && citation.label ? agentText(citation.label) : verdictOn(citation);
  return h(
    "li",
    { "data-verified": String(citation.verified) },
    icon(citation.verified ? "check" : "warning"),
    h("span", { class: "source-number" }, citation.number),
    h(
      "span",
      {},
      citation.session_id ? h("a", { href: addressOf(citation) }, words) : words,
      citation.quotations.map((quotation) => h("q", {}, agentText(quotation))),
    ),
  );
}

/** @param {Citation} citation */
const addressOf = ({ session_id, action_id }) => actionAddress({ session_id: session_id ?? "", action_id });

/** @param {Citation} citation */
function verdictOn({ verified, session_id, action_id }) {
  if (verified) return t(action_id ? "source.action" : "source.session");
  return t(session_id ? "source.misquoted" : "source.unknown");
}
