import { agentText, errorText, visible } from "../lib/agent-text.js";
import { isAlive, stopwatch } from "../lib/clock.js";
import { h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionOf, isRed } from "../lib/marks.js";
import { actionAddress, sessionAddress } from "../lib/router.js";
import { blindSpotOf, titleOfRun, verdictLabel } from "../lib/verdicts.js";
import { actionTitle, costOf, iconButton, lineCounts, sessionName, tokenCount } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { confirmDeletion } from "./deletion.js";
import { foundTitle } from "./found.js";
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
  const [sign, facts, doing, trouble, verdict, marks, actions, lines, usage, time, remove] =
    "sign facts doing trouble verdict marks actions lines usage time remove".split(" ").map(cell);
  const cells = [sign, link, facts, doing, trouble, verdict, marks, actions, lines, usage, time, remove];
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
    doing.show([session.doing, session.match, session.match && location.search, state, isAlive(session)], () =>
      doingOf(session),
    );
    const { error, last_failure, last_red, contradicted } = session;
    trouble.show([id, error, last_failure, last_red, contradicted, counts.standing], () => troubleOf(session));
    verdict.show([session.verdict, blindSpotOf(session)], () => verdictOf(session));
    marks.show(session.marks, () => strip(session.marks));
    actions.show(counts.actions, () => common("count.actions", { n: counts.actions }));
    lines.show([counts.files, counts.added, counts.removed], () => filesOf(counts));
    usage.show([session.usage, session.cost], () => [
      session.usage && tokenCount(session.usage),
      session.cost && costOf(session.cost),
    ]);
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
  if (match) return [h("span", { class: "run-found" }, t("found")), foundTitle(match, session)];
  if (!doing) return null;
  const isUnderWay = doing.status === "pending" && isAlive(session);
  // The verbs are in the past tense, and "Ran" must not be said of a command that waits for permission.
  const action = state === "waiting" && isUnderWay && doing.object ? { ...doing, verb: NO_VERB } : doing;
  return [actionTitle(action, cwd), isUnderWay && stopwatch(doing.time)];
}

/**
 * Why the session needs a look, if it does.
 * @param {FleetSession} session
 */
function troubleOf({ id, error, verdict, last_failure: failure, last_red: red, counts, contradicted }) {
  if (error) return h("span", { class: "run-failure", title: error }, common("stopped"), " ", errorText(error));
  // A session that was stored before verdicts were has only its last red command to show.
  const last = verdict === null ? red && { session_id: id, action_id: red.id, command: red.command } : failure;
  if (!last) return null;
  return h(
    "a",
    { class: "run-failure", href: actionAddress(last), title: failure?.evidence },
    icon("cross"),
    contradicted && h("strong", {}, common("falseClaim")),
    h("code", {}, agentText(failure ? titleOfRun(failure) : (last.command ?? ""))),
    counts.standing > 1 && h("span", {}, t("more", { n: counts.standing - 1 })),
  );
}

/** @param {FleetSession} session */
function verdictOf(session) {
  const [verdict, blindSpot] = [session.verdict, blindSpotOf(session)];
  if (verdict && verdict !== "none") return verdictLabel(verdict, blindSpot);
  return blindSpot && verdictLabel("none", blindSpot);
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
