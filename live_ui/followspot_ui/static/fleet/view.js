// The fleet: totals and a chart, the sessions or the red actions, and the alerts beside them.

import { now } from "../lib/clock.js";
import { fill, h, oncePerFrame, setAttributes } from "../lib/dom.js";
import { onNavigate } from "../lib/router.js";
import { mayChange, onServerStatus, serverStatus } from "../lib/server-status.js";
import { emptyState, loadingState } from "../lib/widgets.js";
import { historyNotices } from "../search/history-notices.js";
import { hitList } from "../search/hit-list.js";
import { bindKeys } from "../shell/keys.js";
import { overlapWarning } from "../shell/overlaps.js";
import { showInTab } from "../shell/tab.js";
import { alertList } from "./alert-list.js";
import { toneOf } from "./alert-row.js";
import { activityChart } from "./chart.js";
import { Feed } from "./feed.js";
import { filterBar } from "./filter-bar.js";
import { firstScreen } from "./first-screen.js";
import { slot } from "./pieces.js";
import { addressWith, cleared, currentTab, FILTERS, filtered, isFiltered } from "./query.js";
import { redList } from "./red-list.js";
import { serverNotes } from "./server-notes.js";
import { FIRST_WINDOW, sessionList } from "./session-list.js";
import { t } from "./texts.js";
import { tabs, totalTiles } from "./totals.js";

/** @param {import("../main.js").Stage} stage */
export function fleetView({ root, header, signal, kept }) {
  const repaint = oncePerFrame(paint);
  const left = kept.route === filtered("").search ? kept.places : { sessions: { window: FIRST_WINDOW } };
  const feed = new Feed(left.sessions.window, { onChange, onConnection: header.showConnection, signal });
  const { model } = feed;
  const sessions = sessionList(model, (window) => feed.show(window), signal, left.sessions);
  const [reds, alerts] = [redList(repaint, signal, left.reds), alertList(feed, repaint, signal, left.alerts)];
  const hits = hitList(signal, left.hits);
  const [tiles, chart, tabBar, filters, notes] = [
    totalTiles(),
    activityChart(),
    tabs(),
    filterBar(signal),
    serverNotes(),
  ];
  const cover = slot(h("div", { class: "fleet-cover" }));
  const welcome = slot(h("div", { class: "fleet-welcome" }));
  const page = h(
    "div",
    { class: "fleet" },
    h("h1", { class: "spoken-only" }, t("title")),
    overlapWarning(signal),
    h("div", { class: "fleet-summary" }, tiles.element, chart.element),
    h("div", { class: "fleet-bar" }, tabBar.element, filters.element, filters.chips, hits.offer),
    h("div", { class: "fleet-lists" }, sessions.element, hits.element, reds.element, cover.element),
    alerts.element,
    welcome.element,
    notes.element,
  );
  let route = filtered("").search;

  /** A page in the background is not painted, but its tab must go on. */
  function onChange() {
    const needing = model.totals?.attention;
    showInTab(needing ? t("title.attention", { n: needing }) : t("title"), moodOf(model));
    repaint();
  }

  function paint() {
    if (signal.aborted) return;
    const [tab, minute, status] = [currentTab(), Math.floor(now() / 60), serverStatus()];
    const isBare = !feed.isStale && !isFiltered() && model.totals?.sessions === 0;
    const roots = isBare && status ? (status.sources?.roots ?? []) : null;
    setAttributes(page, { "data-tab": isBare ? "welcome" : tab, "aria-busy": feed.isStale && !feed.refusal });
    const reason = coverReason(feed, tab);
    sessions.element.hidden = tab !== "sessions" || Boolean(feed.refusal) || reason === "hits";
    reds.element.hidden = tab !== "red" || Boolean(feed.refusal);
    welcome.show(roots, () => roots && firstScreen(roots));
    hits.paint(reason === "hits");
    cover.show([reason, location.search], () => reason && reason !== "hits" && coverFor(reason, feed));
    alerts.paint();
    // The totals count sessions that have the phrase in a command, path or name, which are not those of the hits.
    tiles.paint(reason === "hits" && isFiltered(["q"]) ? undefined : model.totals);
    tabBar.paint(model, alerts.firing());
    chart.paint(model.chart);
    filters.paint(feed.facets);
    notes.paint(model.destinations);
    if (!sessions.element.hidden) sessions.paint({ canDelete: mayChange(), minute });
    if (!reds.element.hidden && model.totals) reds.paint({ feed, minute });
    if (left.link) refocus();
  }

  /** Gives the focus back to the row that was opened, so that `j` goes on from it. */
  function refocus() {
    const links = /** @type {HTMLAnchorElement[]} */ ([...page.querySelectorAll(left.link.selector)]);
    const link = links.find(({ href }) => href === left.link.href);
    if (document.activeElement === document.body) link?.focus({ preventScroll: true });
    if (links.length > 0) left.link = null;
  }

  function keepPlaces() {
    const row = document.activeElement?.closest(".list-row");
    const link = row?.closest(".row-link") ?? row?.querySelector(".row-link");
    kept.route = route;
    kept.places = {
      sessions: sessions.place(),
      hits: hits.place(),
      reds: reds.place(),
      alerts: alerts.place(),
      link: link instanceof HTMLAnchorElement && { href: link.href, selector: `.${link.classList[0]}` },
    };
  }

  function followAddress() {
    if (route !== filtered("").search) {
      route = filtered("").search;
      sessions.rewind();
      feed.open();
    }
    repaint();
  }

  /** @param {number} step */
  function focusRow(step) {
    const list = ([sessions, hits, reds].find(({ element }) => !element.hidden) ?? alerts).element;
    const links = /** @type {HTMLElement[]} */ ([...list.querySelectorAll(".row-link")]);
    const current = links.findIndex((link) => link.closest(".list-row")?.matches(":focus-within"));
    const { top } = list.getBoundingClientRect();
    const link = current < 0 ? links.find((one) => one.getBoundingClientRect().top >= top) : links[current + step];
    link?.focus({ preventScroll: true });
    link?.closest(".list-row")?.scrollIntoView({ block: "nearest" });
  }

  fill(root, page);
  header.element.append(historyNotices(signal));
  showInTab(t("title"));
  onNavigate(followAddress, signal);
  onServerStatus(repaint, signal);
  signal.addEventListener("abort", keepPlaces);
  feed.open();
  bindKeys(
    [
      { key: "j", does: t("keys.next"), run: () => focusRow(1) },
      { key: "k", does: t("keys.previous"), run: () => focusRow(-1) },
      { key: "/", does: t("search"), run: filters.focus },
    ],
    signal,
  );
  paint();
}

/**
 * What takes the list's place, if anything. A phrase that is in no command, path or name is looked for in all text.
 * @param {Feed} feed
 * @param {string} tab
 */
function coverReason({ refusal, model, isStale }, tab) {
  if (refusal) return "refused";
  if (!model.listing) return "loading";
  if (tab === "text") return "hits";
  if (tab !== "sessions" || Object.keys(model.listing.groups).length) return null;
  if (isStale) return "loading";
  return isFiltered(["q"]) ? "hits" : "unmatched";
}

/**
 * @param {string} reason
 * @param {Feed} feed
 */
function coverFor(reason, { refusal }) {
  if (reason === "loading") return loadingState();
  const clear = h("a", { class: "button", href: addressWith(cleared([...FILTERS, "span"])) }, t("filters.show_all"));
  if (refusal) return emptyState("warning", t("filters.refused"), h("p", { role: "alert" }, refusal.message), clear);
  return emptyState("search", t("filters.unmatched"), clear);
}

/** @param {import("./model.js").FleetModel} model */
function moodOf({ alerts, totals }) {
  if (totals?.waiting && totals.attention) return "waiting";
  if ([...alerts.values()].some((alert) => toneOf(alert) === "firing" && !alert.muted)) return "red";
  return totals?.running ? "running" : "idle";
}
