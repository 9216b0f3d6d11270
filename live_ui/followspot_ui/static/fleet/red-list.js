// Every red action of the sessions that the filters allow, newest first.

import { errorText } from "../lib/agent-text.js";
import { getJson } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { exitCode } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { sessionAddress } from "../lib/router.js";
import { serverStatus } from "../lib/server-status.js";
import { failureLabel, hiddenBy } from "../lib/verdicts.js";
import { emptyState, errorState, loadingState, sessionName } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { t as common } from "../texts/common.js";
import { foundTitle } from "./found.js";
import { watchHold } from "./hold.js";
import { PagedRows } from "./paged-rows.js";
import { ageLabel, factList, projectOf, slot } from "./pieces.js";
import { filtered, isFiltered } from "./query.js";
import { t } from "./texts.js";

/** @import { SessionRow } from "../lib/rows.js" */
/** @import { Feed } from "./feed.js" */
/** @import { RedAction } from "./frames.js" */
/** @typedef {{id: string, time: number, action: RedAction, session: SessionRow}} Item */
/** @typedef {{place?: import("../lib/windowed-list.js").Place, reach?: Item}} RedsPlace */

const ROW_HEIGHT = 52;

/**
 * @param {() => void} repaint
 * @param {AbortSignal} signal
 * @param {RedsPlace} [left] Where the person left the list.
 */
export function redList(repaint, signal, left = {}) {
  const viewport = h("div");
  const cover = slot(h("div", { class: "fleet-cover" }));
  const pages = new PagedRows(readPage, repaint, signal);
  const changed = { filters: changeDetector(), news: changeDetector(), rows: changeDetector() };
  /** @type {Item[]} */
  let items = [];
  let { reach } = left;
  let [held, minute] = [false, 0];

  const list = new WindowedList(viewport, {
    key: (/** @type {Item} */ item) => item.id,
    estimate: () => ROW_HEIGHT,
    watch: (item) => [item, minute],
    create: () => h("a", { class: "red-action list-row row-link" }),
    update: drawRow,
    onWindow(drawn) {
      if (drawn.length === 0) return;
      reach = viewport.scrollTop > 0 ? drawn.at(-1) : undefined;
      if (pages.next && !pages.error && drawn.at(-1)?.id === pages.rows.at(-1)?.id) pages.more();
    },
  });
  list.place = left.place;

  /** @param {boolean} hold */
  function setHeld(hold) {
    held = hold;
    repaint();
  }

  function paintCover() {
    const { error, next } = pages;
    cover.show([items.length > 0, Boolean(error), next, isFiltered()], () => {
      if (items.length > 0) return null;
      if (error) return errorState(error, () => pages.reload());
      return next ? loadingState() : emptyState("check", t(isFiltered() ? "reds.none_found" : "reds.none"));
    });
  }

  watchHold(viewport, setHeld, signal);
  changed.filters(filtered("").search);

  return {
    element: h("div", { class: "fleet-pane" }, viewport, cover.element),
    /** @returns {RedsPlace} */
    place: () => ({ place: list.place, reach }),
    /** @param {{feed: Feed, minute: number}} context */
    paint(context) {
      minute = context.minute;
      if (changed.filters(filtered("").search)) {
        [pages.rows, pages.next, reach] = [[], "0", undefined];
        pages.reload();
      }
      // A scrolled list stays put as rows come above it, but at the top they would move what is under the pointer.
      const waits = pages.busy || (held && items.length > 0 && viewport.scrollTop === 0);
      if (!waits && changed.news(...newsOf(context.feed))) pages.reload(reach);
      if (changed.rows(pages.rows)) items = [...new Map(pages.rows.map((item) => [item.id, item])).values()];
      paintCover();
      list.show(items);
    },
  };
}

/**
 * Changes when the list may have. No total tells of every change, so each poll of the server counts as news too.
 * @param {Feed} feed
 */
function newsOf({ model: { totals, chart }, connections }) {
  return [connections, serverStatus(), JSON.stringify([{ ...totals, actions: null }, chart?.red])];
}

/**
 * @param {string} page
 * @param {AbortSignal} signal
 */
async function readPage(page, signal) {
  /** @type {{actions: RedAction[], sessions: SessionRow[], next: string | null}} */
  const { actions, sessions, next } = await getJson(filtered("api/v1/red-actions"), { page }, signal);
  const rows = actions.flatMap((action) => {
    const session = sessions.find(({ id }) => id === action.session_id);
    return session ? { id: `${action.position} ${session.id}`, time: action.time, action, session } : [];
  });
  return { rows, next };
}

/**
 * @param {HTMLElement} row
 * @param {Item} item
 */
function drawRow(row, { action, session }) {
  const failed = action.checks?.find(({ outcome }) => outcome === "failed");
  const error = failed?.evidence ?? (action.exit_code ? null : action.error?.trim().split(/\r?\n/)[0]);
  row.setAttribute("href", sessionAddress(session.id, { action: action.id }));
  fill(
    row,
    icon("cross"),
    h("span", { class: "red-what" }, foundTitle(action, session), error && h("span", {}, errorText(error))),
    h("span", { class: "red-status" }, failureLabel(action), h("span", {}, statusOf(action))),
    h(
      "span",
      { class: "red-where" },
      factList([sessionName(session), session.agent, projectOf(session), session.labels.host]),
    ),
    ageLabel(action.time),
  );
}

/** @param {RedAction} action */
function statusOf({ exit_code: code, refused, hidden, checks }) {
  const cause = checks?.find((check) => check.hidden)?.hidden_by;
  if (hidden) return cause ? hiddenBy(cause) : t("reds.hidden");
  if (code) return exitCode(code);
  return refused ? t("reds.refused") : common("status.error");
}
