// The verdict at the head of the session page: one line that says it, and under that its evidence.

import { agentText, errorText, filePath } from "../lib/agent-text.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionAddress } from "../lib/router.js";
import { mayChange } from "../lib/server-status.js";
import { blindSpotOf, evidenceOf, titleOfRun, toneOfVerdict, verdictLabel } from "../lib/verdicts.js";
import { iconButton } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { claimItems, dismissButton, finding } from "./evidence.js";
import { t } from "./texts.js";

/** @import { CheckRun, SessionRow, VerdictReport } from "../lib/rows.js" */

const CHECK_KINDS = /** @type {const} */ (["test", "build", "lint", "types"]);
const SIGNS = /** @type {const} */ ({ failed: "cross", passed: "check", earlier: "clock", unknown: "question" });

/** @param {import("./controller.js").Controller} controller */
export function createVerdict(controller) {
  const headline = h("p", { class: "verdict-headline" });
  const checks = h("ul", { class: "verdict-checks", "aria-label": t("checks") });
  const caveats = h("div", { class: "verdict-caveats" });
  const details = h("div", { class: "verdict-details", id: "verdict-details" });
  const opener = iconButton("down", t("verdict.evidence"), {
    "aria-controls": details.id,
    onclick: () => setOpen(!element.hasAttribute("data-open")),
  });
  const element = h(
    "section",
    { class: "verdict", "aria-label": t("verdict") },
    h("div", { class: "verdict-line" }, headline, checks, opener),
    caveats,
    details,
  );
  const changed = changeDetector();

  /** @param {boolean} open */
  function setOpen(open) {
    details.hidden = !open;
    setAttributes(element, { "data-open": open });
    setAttributes(opener, { "aria-expanded": open });
  }

  // A small screen has room for either the evidence or the action that it leads to.
  const small = matchMedia("(width < 760px) or (height < 600px)");
  setOpen(!small.matches);
  element.addEventListener("click", ({ target }) => {
    if (small.matches && target instanceof Element && target.closest("a[href]")) setOpen(false);
  });

  return {
    element,
    /** @param {SessionRow} session */
    paint(session) {
      const { report } = controller.store;
      const verdict = report ? report.verdict : session.verdict;
      const blindSpot = blindSpotOf(session);
      if (!changed(verdict, report, blindSpot, session.error, session.cwd, session.parent_id, mayChange())) return;
      element.dataset.verdict = toneOfVerdict(verdict ?? "none", Boolean(blindSpot || session.error));
      fill(headline, verdictLabel(verdict ?? "none", blindSpot), " ", report && h("span", {}, reasonOf(report)));
      fill(checks, report?.checks.length ? CHECK_KINDS.map((kind) => lastResult(kind, report, !blindSpot)) : null);
      fill(
        caveats,
        session.error && caveat("error", [common("stopped"), " ", errorText(session.error)]),
        blindSpot && caveat("blind", common(`blind.${blindSpot}`)),
        session.parent_id !== null && verdict === "failing" && caveat("subagent", t("verdict.ofSubagent")),
      );
      fill(details, report && columnsOf(report, session));
      opener.hidden = !details.hasChildNodes();
    },
  };
}

/** @param {VerdictReport} report */
function reasonOf({ verdict, standing, dismissed, checks, claims }) {
  if (verdict === null) return t("verdict.old");
  const reasons = {
    failing: t("verdict.failing", { n: standing.length }),
    unchecked: t("verdict.unchecked"),
    passing: t("verdict.passing"),
    none: t(checks.length > 0 ? "verdict.untold" : "verdict.none"),
  };
  const isContradicted = claims.some(({ support }) => support === "contradicted");
  return [
    reasons[verdict],
    verdict === "failing" && isContradicted && ` ${t("verdict.contradicted")}`,
    verdict === "passing" && checks.findLast(({ kind }) => kind === "test")?.stale && ` ${t("verdict.staleTests")}`,
    dismissed.length > 0 && ` ${t("verdict.dismissed", { n: dismissed.length })}`,
  ];
}

/**
 * One kind of check. It has failed while any failure of that kind is not fixed, whatever has passed since.
 * @param {(typeof CHECK_KINDS)[number]} kind
 * @param {VerdictReport} report
 * @param {boolean} isTrusted
 */
function lastResult(kind, { standing, checks }, isTrusted) {
  const run = [...checks, ...standing].findLast((one) => one.kind === kind);
  const name = t(`check.${kind}`);
  if (!run) return h("li", { title: t("result.none") }, icon("dash"), name, spoken(t("result.none")));
  const result = run.stale ? "earlier" : run.outcome;
  const tones = { passed: isTrusted ? "passing" : "none", earlier: "unchecked", failed: "none", unknown: "none" };
  const tone = standing.includes(run) ? "failing" : tones[result];
  const title = [`${t("turn", { number: run.turn })}: ${t(`result.${result}`)}`, run.name, run.evidence]
    .filter(Boolean)
    .join("\n");
  const words = [icon(SIGNS[result]), name, spoken(t(`result.${result}`))];
  return h("li", {}, h("a", { href: actionAddress(run), "data-verdict": tone, title }, words));
}

/** @param {string} words */
const spoken = (words) => h("span", { class: "spoken-only" }, `: ${words}`);

/** @type {(kind: string, words: import("../lib/dom.js").Child) => HTMLElement} */
const caveat = (kind, words) => h("p", { class: "caveat", "data-caveat": kind }, icon("warning"), h("span", {}, words));

/**
 * @param {VerdictReport} report
 * @param {SessionRow} session
 */
function columnsOf({ standing, dismissed, claims, changed }, session) {
  const columns = /** @type {const} */ ([
    [
      "failures",
      [
        ...standing.toReversed().map((run) => failureItem(run, session, false)),
        ...dismissed.toReversed().map((run) => failureItem(run, session, true)),
      ],
    ],
    ["claims", claimItems(claims)],
    [
      "changed",
      changed.map((file) =>
        finding("changed", h("a", { href: actionAddress(file) }, filePath(file.path, session.cwd))),
      ),
    ],
  ]);
  return columns.map(
    ([name, items]) =>
      items.length > 0 &&
      h(
        "div",
        { "data-column": name },
        h("h2", {}, t(`column.${name}`), items.length > 1 && ` (${items.length})`),
        h("ul", { class: "findings" }, ...items),
      ),
  );
}

/**
 * @param {CheckRun} run
 * @param {SessionRow} session
 * @param {boolean} isDismissed
 */
function failureItem(run, session, isDismissed) {
  const notes = [
    isDismissed && common("failure.dismissed"),
    run.session_id !== session.id && t("inSubagent"),
    session.counts.turns > 1 && t("turn", { number: run.turn }),
  ];
  return finding(
    isDismissed ? "dismissed" : "failed",
    [
      h("a", { href: actionAddress(run), title: run.command }, h("code", {}, agentText(titleOfRun(run)))),
      notes.map((note) => note && h("small", {}, note)),
    ],
    evidenceOf(run),
    dismissButton(run, isDismissed),
  );
}
