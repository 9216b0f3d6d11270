// The Ask page. Its address holds the session or the fleet's filters that it was opened from.

import { filtered, isFiltered } from "../fleet/query.js";
import { agentText } from "../lib/agent-text.js";
import { address, getJson, jsonLines, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { compactNumber, dateAndTime, dollars } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { currentQuery, fleetAddress } from "../lib/router.js";
import { emptyState, errorState, explain, loadingState } from "../lib/widgets.js";
import { showInTab } from "../shell/tab.js";
import { t as common } from "../texts/common.js";
import { answerView, stepTitle } from "./answer.js";
import { t } from "./texts.js";

/** @import { Answer, Line, Setup } from "./types.js" */

const ROLES = /** @type {const} */ (["developer", "lead", "operator"]);
const ROUTE = "api/v1/ask";
const LOG_PAGE = 20;

/** @param {import("../main.js").Stage} stage */
export function askView({ root, header, signal }) {
  showInTab(t("title"));
  fill(header.crumbs, h("a", { href: fleetAddress() }, common("sessions")));
  const page = h("div", { class: "ask" });
  fill(root, h("div", { class: "ask-scroll" }, page));
  const show = async () => {
    fill(page, loadingState());
    try {
      const setup = /** @type {Setup | null} */ (await getJson("page/ask", {}, signal));
      const log = logView(signal);
      fill(page, h("h1", {}, t("title")), setup ? asking(setup, log, signal) : offView(), log.element);
    } catch (error) {
      if (!signal.aborted) fill(page, errorState(error, show));
    }
  };
  show();
}

function offView() {
  const advice = h("p", {}, t("off.advice"), " ", h("code", {}, "FOLLOWSPOT_MODEL_KEY"), ".");
  const command = h("pre", {}, "followspot --model-url http://127.0.0.1:8080/v1 --model NAME");
  return emptyState("question", t("off.title"), advice, command);
}

/**
 * The form, and under it the answer as it comes.
 * @param {Setup} setup
 * @param {ReturnType<typeof logView>} log
 * @param {AbortSignal} left
 */
function asking(setup, log, left) {
  const scope = scopeChoice();
  const question = h("textarea", { rows: 2, maxlength: 4000, required: true, "aria-label": t("question") });
  const submit = h("button", { class: "button primary", disabled: !setup.may_ask }, t("ask"));
  const stop = h("button", { class: "button", type: "button", hidden: true }, icon("stop"), t("stop"));
  const outcome = h("section", { class: "ask-outcome", "aria-live": "polite" });
  const today = h("span", {}, spendToday(setup));

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const stopping = new AbortController();
    stop.onclick = () => stopping.abort();
    [submit.disabled, stop.hidden] = [true, false];
    log.refresh();
    try {
      const answer = await streamAnswer(
        scope.route(),
        question.value,
        outcome,
        AbortSignal.any([left, stopping.signal]),
      );
      fill(outcome, answerView(answer, setup.instructions));
    } catch (error) {
      outcome.querySelector(".ask-working")?.remove();
      const why = stopping.signal.aborted ? t("stopped") : explain(error);
      outcome.append(h("p", { class: "answer-error", role: "alert" }, icon("warning"), why));
    }
    [submit.disabled, stop.hidden] = [false, true];
    getJson("page/ask", {}, left).then((now) => now && fill(today, spendToday(now)), explain);
  }

  const controls = h("div", { class: "ask-controls" }, scope.element, stop, submit);
  const form = h("form", { class: "ask-form", onsubmit }, question, controls);
  question.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit.click();
  });
  const choose = (/** @type {string} */ example) => {
    question.value = example;
    question.focus();
  };
  const privacy = [t("goes.to", { model: setup.model, host: setup.host }), " ", t("seen.by"), " ", today];
  return [form, h("p", { class: "ask-note" }, setup.may_ask ? privacy : t("viewer.only")), outcome, examples(choose)];
}

/** Offers the sessions that the page was opened from, and all. */
function scopeChoice() {
  const choices = [{ name: t("about.all"), route: address(ROUTE) }];
  const narrow = t(currentQuery().get("session") ? "about.session" : "about.filter");
  if (isFiltered()) choices.unshift({ name: narrow, route: filtered(ROUTE) });
  const inputs = choices.map((_, index) => h("input", { type: "radio", name: "about", checked: index === 0 }));
  const labels = choices.map(({ name }, index) => h("label", {}, inputs[index], name));
  return {
    element: h("div", { class: "ask-scope", role: "radiogroup", "aria-label": t("about") }, labels),
    route: () => choices[inputs.findIndex((input) => input.checked)].route,
  };
}

/** @param {Setup} setup */
function spendToday({ spend, limits }) {
  const usd = { usd: dollars(spend.usd), usdLimit: dollars(limits.daily_usd) };
  return t("today", { ...usd, tokens: compactNumber(spend.tokens), tokenLimit: compactNumber(limits.daily_tokens) });
}

/** @param {(example: string) => void} choose */
function examples(choose) {
  const button = (/** @type {string} */ text) => h("button", { type: "button", onclick: () => choose(text) }, text);
  const column = (/** @type {(typeof ROLES)[number]} */ role) =>
    h("div", {}, h("h2", {}, t(`role.${role}`)), button(t(`${role}.1`)), button(t(`${role}.2`)));
  return h("section", { class: "ask-examples", "aria-label": t("examples") }, ROLES.map(column));
}

/**
 * Shows the steps and the words in `place` as they come, and gives the answer.
 * @param {URL} url
 * @param {string} question
 * @param {HTMLElement} place
 * @param {AbortSignal} signal
 */
async function streamAnswer(url, question, place, signal) {
  const steps = h("ol", { class: "ask-steps" });
  const words = h("p", { class: "answer-plain" });
  fill(place, steps, words, h("p", { class: "ask-note ask-working" }, icon("spinner"), t("working")));
  const response = await request(url, { method: "POST", body: JSON.stringify({ question }), signal });
  let text = "";
  for await (const line of /** @type {AsyncIterable<Line>} */ (jsonLines(response))) {
    if (line.type === "answer") return line;
    if (line.type === "step") steps.append(h("li", {}, stepTitle(line)));
    text = line.type === "text" ? text + line.text : "";
    fill(words, agentText(text));
  }
  throw new Error(t("stopped"));
}

/** @param {AbortSignal} signal */
function logView(signal) {
  const list = h("div");
  const older = h("button", { class: "button", hidden: true }, t("log.more"));
  const element = h("section", { class: "ask-log", hidden: true }, h("h2", {}, t("log")), list, older);

  /** @param {string | null} page */
  async function load(page) {
    const { questions, next } = await getJson("api/v1/questions", { page, limit: LOG_PAGE }, signal);
    if (page === null) list.replaceChildren();
    list.append(...questions.map(logEntry));
    [element.hidden, older.hidden] = [!list.children.length, next === null];
    older.onclick = () => load(next).catch(explain);
  }

  const refresh = () => load(null).catch(explain);
  refresh();
  return { element, refresh };
}

/** @param {Answer} answer Its view is built when it is first opened. */
function logEntry(answer) {
  const summary = h("summary", {}, h("span", {}, agentText(answer.question)), h("time", {}, dateAndTime(answer.time)));
  const entry = h("details", {}, summary);
  entry.addEventListener("toggle", () => entry.append(answerView(answer)), { once: true });
  return entry;
}
