// Every red action of the sessions that the filters allow, newest first.

import { errorText } from "../lib/agent-text.js";
import { getJson } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { exitCode } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { sessionAddress } from "../lib/router.js";
import { actionTitle, emptyState, errorState, loadingState, sessionName } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { t as common } from "../texts/common.js";
import { watchHold } from "./hold.js";
import { ageLabel, factList, projectOf } from "./pieces.js";
import { filtered, isFiltered, STANDING } from "./query.js";
import { t } from "./texts.js";

/** @import { SessionRow } from "../lib/rows.js" */
/** @import { Feed } from "./feed.js" */
/** @import { RedAction } from "./frames.js" */
/** @typedef {{key: string, action: RedAction, session: SessionRow}} Item */

const ROW_HEIGHT = 52;
const REFRESH_PAUSE_MS = 1000;

/**
 * @param {() => void} repaint
 * @param {AbortSignal} signal
 */
export function redList(repaint, signal) {
  const viewport = h("div");
  const cover = h("div", { class: "fleet-cover" });
  const [filtersChanged, newsCame] = [changeDetector(), changeDetector()];
  /** @type {Item[]} */
  let items = [];
  /** @type {string | null} */
  let next = null;
  /** @type {AbortController | null} */
  let loading = null;
  let [held, resting, minute] = [false, false, 0];

  const list = new WindowedList(viewport, {
    key: (/** @type {Item} */ item) => item.key,
    estimate: () => ROW_HEIGHT,
    watch: (item) => [item, minute],
    create: () => h("a", { class: "red-action list-row row-link" }),
    update: drawRow,
    onWindow: (drawn) => next && !loading && drawn.at(-1) === items.at(-1) && load(next),
  });

  /** @param {string | null} page Null starts the list again. */
  async function load(page) {
    loading?.abort();
    const own = new AbortController();
    loading = own;
    try {
      const answer = await getJson(filtered("api/v1/red-actions"), { page }, AbortSignal.any([signal, own.signal]));
      items = joined(page ? items : [], answer);
      next = answer.next;
      const nothing = emptyState("check", t(isFiltered() ? "reds.none_found" : "reds.none"));
      fill(cover, !items.length && (next ? loadingState() : nothing));
    } catch (error) {
      if (own.signal.aborted) return;
      [items, next] = [[], null];
      fill(
        cover,
        errorState(error, () => load(null)),
      );
    }
    loading = null;
    resting = true;
    setTimeout(() => {
      resting = false;
      repaint();
    }, REFRESH_PAUSE_MS);
    repaint();
  }

  /** @param {boolean} hold */
  function setHeld(hold) {
    held = hold;
    repaint();
  }

  watchHold(viewport, setHeld, signal);
  viewport.addEventListener("scrollend", repaint);

  return {
    element: h("div", { class: "fleet-pane" }, viewport, cover),
    /** @param {{feed: Feed, minute: number}} context */
    paint(context) {
      minute = context.minute;
      const news = newsOf(context.feed);
      if (filtersChanged(filtered("").search)) {
        [items, next] = [[], null];
        newsCame(news);
        fill(cover, loadingState());
        load(null);
      } else if (!(held || resting || loading || viewport.scrollTop > 0) && newsCame(news)) load(null);
      list.show(items);
    },
  };
}

/**
 * Changes when the list may have. The total of red actions does not follow a session's standing, or a search in errors.
 * @param {Feed} feed
 */
function newsOf({ model: { totals, chart }, connections }) {
  const signs = isFiltered(["q", ...STANDING]) ? [{ ...totals, actions: null }, chart?.red] : totals?.red;
  return JSON.stringify([connections, signs]);
}

/**
 * Pages overlap when red actions come between two requests.
 * @param {Item[]} items
 * @param {{actions: RedAction[], sessions: SessionRow[]}} page
 */
function joined(items, page) {
  const sessions = new Map(page.sessions.map((session) => [session.id, session]));
  const byKey = new Map(items.map((item) => [item.key, item]));
  for (const action of page.actions) {
    const [key, session] = [`${action.position} ${action.session_id}`, sessions.get(action.session_id)];
    if (session && !byKey.has(key)) byKey.set(key, { key, action, session });
  }
  return [...byKey.values()];
}

/**
 * @param {HTMLElement} row
 * @param {Item} item
 */
function drawRow(row, { action, session }) {
  const status = action.exit_code
    ? exitCode(action.exit_code)
    : action.refused
      ? t("reds.refused")
      : common("status.error");
  const error = action.exit_code ? null : action.error?.trim().split(/\r?\n/)[0];
  row.setAttribute("href", sessionAddress(session.id, { action: action.id }));
  fill(
    row,
    icon("cross"),
    h("span", { class: "red-what" }, actionTitle(action, session.cwd), error && h("span", {}, errorText(error))),
    h("span", { class: "red-status" }, status),
    h(
      "span",
      { class: "red-where" },
      factList([sessionName(session), session.agent, projectOf(session.cwd), session.labels.host]),
    ),
    ageLabel(action.time),
  );
}
