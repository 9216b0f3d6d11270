// The alerts, one entry for each trouble, with those that fire first. Older ones are fetched on request.

import { address, getJson, path, request } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { mayChange, serverStatus } from "../lib/server-status.js";
import { emptyState, explain } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { alertContents, toneOf } from "./alert-row.js";
import { watchHold } from "./hold.js";
import { notificationSwitch } from "./notifications.js";
import { PagedRows } from "./paged-rows.js";
import { age, slot } from "./pieces.js";
import { t } from "./texts.js";
import { troublesOf } from "./troubles.js";

/** @import { Alert, Destination } from "./frames.js" */
/** @import { Trouble } from "./troubles.js" */
/** @typedef {{place?: import("../lib/windowed-list.js").Place, older?: Alert[]}} AlertsPlace */

const ROW_HEIGHT = 84;
const PAGE_LENGTH = 200;
/** The live feed has at least this many, if there are that many. */
const FEWEST_LIVE = 20;
const RANKS = { firing: 0, warning: 0, acknowledged: 1, resolved: 2, expired: 2 };

/**
 * @param {import("./feed.js").Feed} feed
 * @param {() => void} repaint
 * @param {AbortSignal} signal
 * @param {AlertsPlace} [left] Where the person left the list.
 */
export function alertList(feed, repaint, signal, left = {}) {
  const { model } = feed;
  const viewport = h("div");
  const cover = slot(h("div", { class: "fleet-cover" }));
  const count = slot(h("span", { class: "alerts-count" }));
  const deliveries = slot(h("div", { class: "deliveries", role: "status" }));
  const failure = h("p", { class: "fleet-notice", role: "alert" });
  const older = new PagedRows(readPage, repaint, signal);
  const more = h("button", { class: "button quiet alerts-more", onclick: () => older.more() }, t("alerts.older"));
  const changed = { rows: changeDetector(), news: changeDetector(), error: changeDetector() };
  /** @type {Trouble[]} */
  let items = [];
  let [held, flips, firing] = [false, 0, 0];

  const list = new WindowedList(viewport, {
    key: (/** @type {Trouble} */ trouble) => trouble.id,
    estimate: () => ROW_HEIGHT,
    watch: (trouble) => [mayChange(), age(trouble.lead.time), ...trouble.alerts],
    create: () => h("div", { class: "alert list-row" }),
    update(row, trouble) {
      row.dataset.tone = toneOf(trouble.lead);
      fill(row, alertContents(trouble, mayChange() ? flip : null));
    },
  });
  list.place = left.place;
  older.rows = left.older ?? [];

  /** @type {import("./alert-row.js").Switcher} */
  async function flip({ alerts }, what, on) {
    fill(failure);
    const method = on ? "POST" : "DELETE";
    const requests = alerts.map(({ id }) => request(address(path`api/v1/alerts/${id}/${what}`), { method, signal }));
    await Promise.all(requests).catch((error) => fill(failure, explain(error)));
    flips++;
    repaint();
  }

  /** @param {boolean} hold */
  function setHeld(hold) {
    held = hold;
    repaint();
  }

  function arrange() {
    const known = new Map([...older.rows, ...model.alerts.values()].map((alert) => [alert.id, alert]));
    const troubles = troublesOf(known.values());
    troubles.sort((a, b) => RANKS[toneOf(a.lead)] - RANKS[toneOf(b.lead)] || b.lead.time - a.lead.time);
    if (held) {
      const order = new Map(items.map(({ id }, index) => [id, index]));
      troubles.sort((a, b) => (order.get(a.id) ?? order.size) - (order.get(b.id) ?? order.size));
    }
    items = troubles;
  }

  /** The server counts alerts, of which several may be one trouble. */
  function countFiring() {
    const joined = items.flatMap(({ lead, alerts }) => (lead.state === "firing" ? alerts.slice(1) : []));
    return Math.max(0, model.firing - joined.length);
  }

  watchHold(viewport, setHeld, signal);

  return {
    element: h(
      "aside",
      { class: "fleet-alerts", "aria-label": t("tab.alerts") },
      h("div", { class: "alerts-bar" }, h("h2", {}, t("tab.alerts")), count.element, notificationSwitch(failure)),
      deliveries.element,
      failure,
      h("div", { class: "fleet-pane" }, viewport, cover.element),
      more,
    ),
    /** @returns {AlertsPlace} */
    place: () => ({ place: list.place, older: older.rows }),
    firing: () => firing,
    paint() {
      if (!model.listing) return;
      if (older.rows.length > 0 && !older.busy && changed.news(model.alerts, model.firing, flips, serverStatus())) {
        older.reload(older.rows.at(-1));
      }
      if (changed.rows(model.alerts, older.rows, held)) arrange();
      if (changed.error(older.error, feed.connections)) fill(failure, older.error ? explain(older.error) : null);
      firing = countFiring();
      count.show(firing, () => firing > 0 && t("alerts.firing", { n: firing }));
      deliveries.show(model.destinations, () => model.destinations.map(deliveryTrouble));
      const isEmpty = items.length === 0;
      cover.show(isEmpty, () => isEmpty && emptyState("bell", t("alerts.none"), h("p", {}, t("alerts.none.advice"))));
      more.hidden = older.next === null || model.alerts.size < FEWEST_LIVE;
      list.show(items);
    },
  };
}

/**
 * @param {string} page
 * @param {AbortSignal} signal
 * @returns {Promise<{rows: Alert[], next: string | null}>}
 */
async function readPage(page, signal) {
  const { alerts, next } = await getJson("api/v1/alerts", { page, limit: PAGE_LENGTH }, signal);
  return { rows: alerts, next };
}

/** @param {Destination} destination */
function deliveryTrouble({ name, error, waiting, dropped }) {
  if (!error) return null;
  const counts = t("delivery.counts", { waiting: number(waiting), dropped: number(dropped) });
  const headline = h("strong", {}, t(waiting ? "delivery.failing" : "delivery.failed", { name }));
  return h("p", { class: "fleet-notice" }, icon("warning"), h("span", {}, headline, ` ${error}. ${counts}`));
}
