import { agentText, visible } from "../lib/agent-text.js";
import { isAlive, stopwatch } from "../lib/clock.js";
import { h, setAttributes } from "../lib/dom.js";
import { exitCode } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { actionOf, isRed } from "../lib/marks.js";
import { sessionAddress } from "../lib/router.js";
import { actionTitle, iconButton, lineCounts, sessionName, tokenCount } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { confirmDeletion } from "./deletion.js";
import { age, ageLabel, factList, projectOf, slot } from "./pieces.js";
import { addressWith } from "./query.js";
import { t } from "./texts.js";

/** @import { FleetSession } from "./frames.js" */
/** @typedef {{depth: number, folded: number, canDelete: boolean}} Place */

const DEEPEST_INDENT = 3;
const NO_VERB = /** @type {const} */ ("called");
const STATE_ICONS = /** @type {const} */ ({
  running: "dot",
  waiting: "pause",
  idle: "ring",
  silent: "clock",
  ended: "stop",
});

/**
 * Fills an empty element with a session's row.
 * @param {HTMLElement} row
 * @returns {(session: FleetSession, place: Place) => void} Shows that session in it.
 */
export function sessionRow(row) {
  /** @param {string} name */
  const cell = (name) => slot(h("div", { class: `run-${name}` }));
  const link = slot(h("a", { class: "run-name row-link" }));
  const [sign, facts, doing, redness, marks, actions, lines, usage, time, remove] =
    "sign facts doing redness marks actions lines usage time remove".split(" ").map(cell);
  const cells = [sign, link, facts, doing, redness, marks, actions, lines, usage, time, remove];
  row.append(...cells.map(({ element }) => element));

  return (session, { depth, folded, canDelete }) => {
    const { id, state, counts } = session;
    const [name, last] = [sessionName(session), session.updated ?? 0];
    setAttributes(row, { "data-session": id, "data-state": state, "data-depth": Math.min(depth, DEEPEST_INDENT) });
    const title = visible([name, session.cwd, ...namesOf(session)].filter(Boolean).join("\n"));
    setAttributes(link.element, { href: sessionAddress(id, { action: session.match?.id }), title });
    sign.show(state, () => icon(STATE_ICONS[state]));
    link.show([name, session.parent_id], () => [
      session.parent_id !== null && [icon("subtask"), h("span", { class: "spoken-only" }, t("subagent"), " ")],
      agentText(name),
    ]);
    facts.show([id, state, namesOf(session), folded], () => factsOf(session, folded));
    doing.show([session.doing, session.match, state, isAlive(session)], () => doingOf(session));
    redness.show([id, session.last_red, counts.still_red, counts.red, !session.last_red && session.marks], () =>
      rednessOf(session),
    );
    marks.show(session.marks, () => strip(session.marks));
    actions.show(counts.actions, () => common("count.actions", { n: counts.actions }));
    lines.show([counts.files, counts.added, counts.removed], () => filesOf(counts));
    usage.show(session.usage, () => session.usage && tokenCount(session.usage));
    time.show([age(last), Math.floor(last / 60)], () => last > 0 && ageLabel(last));
    remove.show(
      [id, name, canDelete],
      () => canDelete && iconButton("trash", t("delete.title"), { onclick: () => confirmDeletion(session) }),
    );
  };
}

/** @param {FleetSession} session */
function namesOf(session) {
  const { host, ...labels } = session.labels;
  return [
    session.agent,
    projectOf(session),
    host,
    session.branch,
    ...Object.entries(labels).map((pair) => pair.join("=")),
  ];
}

/**
 * @param {FleetSession} session
 * @param {number} folded
 */
function factsOf(session, folded) {
  return [
    h("span", { class: "fact run-state" }, common(`state.${session.state}`)),
    folded > 0 && h("a", { class: "fact", href: addressWith({ parent: session.id }) }, t("folded", { n: folded })),
    factList(namesOf(session)),
  ];
}

/** @param {FleetSession} session */
function doingOf(session) {
  const { match, doing, cwd, state } = session;
  if (match) return [h("span", { class: "run-found" }, t("found")), actionTitle(match, cwd)];
  if (!doing) return null;
  const isUnderWay = doing.status === "pending" && isAlive(session);
  // The verbs are in the past tense, and "Ran" must not be said of a command that waits for permission.
  const action = state === "waiting" && isUnderWay && doing.object ? { ...doing, verb: NO_VERB } : doing;
  return [actionTitle(action, cwd), isUnderWay && stopwatch(doing.time)];
}

/** @param {FleetSession} session */
function rednessOf({ id, last_red: last, counts, marks }) {
  if (!counts.red) return null;
  if (!last) {
    // Nothing fixes a tool's error or a refusal, nor a search that found nothing.
    const [n, statuses] = [counts.red, [...marks].map((mark) => actionOf(mark)?.status)];
    const title = t("fixed.hint");
    if (counts.failures) return h("span", { class: "fixed", title }, icon("check"), t("fixed", { n }));
    const areErrors = statuses.filter((status) => status === "error").length === n;
    return h("span", { title }, icon("dash"), t(areErrors ? "errors" : "earlier", { n }));
  }
  const code = last.exit_code === null ? null : exitCode(last.exit_code);
  return h(
    "a",
    { class: "still-red", href: sessionAddress(id, { action: last.id }), title: code },
    icon("cross"),
    h("strong", {}, t("still_red")),
    last.command && h("code", {}, agentText(last.command)),
    counts.still_red > 1 && h("span", {}, t("still_red.more", { n: counts.still_red - 1 })),
  );
}

/** @param {string} marks */
function strip(marks) {
  const actions = [...marks].flatMap((mark) => actionOf(mark) ?? []);
  if (!actions.length) return null;
  const label = t("marks", { n: actions.length, red: actions.filter(({ red }) => red).length });
  return h(
    "span",
    { class: "run-strip", role: "img", "aria-label": label },
    actions.map(({ kind, status }) => h("i", { "data-kind": kind, "data-mark": isRed(status) ? "red" : status })),
  );
}

/** @param {FleetSession["counts"]} counts */
function filesOf(counts) {
  if (!counts.files) return null;
  return [
    h("span", {}, common("count.files", { n: counts.files })),
    " ",
    counts.added + counts.removed > 0 && lineCounts(counts),
  ];
}
