// The alerts: those that fire first. The newest are live, and older ones are fetched on request.

import { address, getJson, path, request } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { emptyState, explain } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { alertContents, toneOf } from "./alert-row.js";
import { watchHold } from "./hold.js";
import { notificationSwitch } from "./notifications.js";
import { age, slot } from "./pieces.js";
import { t } from "./texts.js";

/** @import { Alert, Destination } from "./frames.js" */

const ROW_HEIGHT = 84;
const PAGE_LENGTH = 200;
/** The live feed has at least this many, if there are that many. */
const FEWEST_LIVE = 20;
const RANKS = { firing: 0, stuck: 0, acknowledged: 1, resolved: 2, expired: 2 };

/**
 * @param {import("./model.js").FleetModel} model
 * @param {() => void} repaint
 * @param {AbortSignal} signal
 */
export function alertList(model, repaint, signal) {
  const viewport = h("div");
  const cover = slot(h("div", { class: "fleet-cover" }));
  const count = slot(h("span", { class: "alerts-count" }));
  const deliveries = slot(h("div", { class: "deliveries", role: "status" }));
  const failure = h("p", { class: "fleet-notice", role: "alert" });
  const more = h("button", { class: "button quiet alerts-more", onclick: () => attempt(loadOlder) }, t("alerts.older"));
  const changed = changeDetector();
  /** @type {Map<string, Alert>} */
  let older = new Map();
  /** @type {Alert[]} */
  let items = [];
  /** @type {string | null} */
  let nextPage = "0";
  let [held, canChange] = [false, false];

  const list = new WindowedList(viewport, {
    key: (/** @type {Alert} */ alert) => alert.id,
    estimate: () => ROW_HEIGHT,
    watch: (alert) => [alert, canChange, age(alert.time)],
    create: () => h("div", { class: "alert list-row" }),
    update(row, alert) {
      const focused = [...row.querySelectorAll("a, button")].findIndex((one) => one.matches(":focus"));
      row.dataset.tone = toneOf(alert);
      fill(row, alertContents(alert, canChange ? flip : null));
      /** @type {HTMLElement | undefined} */ (row.querySelectorAll("a, button")[focused])?.focus();
    },
  });

  /** @param {() => Promise<void>} step */
  async function attempt(step) {
    fill(failure);
    await step().catch((error) => fill(failure, explain(error)));
    repaint();
  }

  async function loadOlder() {
    const page = await getJson("api/v1/alerts", { page: nextPage, limit: PAGE_LENGTH }, signal);
    older = new Map([...older, ...page.alerts.map((/** @type {Alert} */ alert) => [alert.id, alert])]);
    nextPage = page.next;
  }

  /** @type {import("./alert-row.js").Switcher} */
  function flip(alert, what, on) {
    attempt(async () => {
      const url = address(path`api/v1/alerts/${alert.id}/${what}`);
      const answer = await request(url, { method: on ? "POST" : "DELETE", signal });
      if (!model.alerts.has(alert.id)) older = new Map(older).set(alert.id, await answer.json());
    });
  }

  /** @param {boolean} hold */
  function setHeld(hold) {
    held = hold;
    repaint();
  }

  function arranged() {
    // What is live must not come back as it was, once it has left the live feed.
    for (const id of model.alerts.keys()) older.delete(id);
    const known = new Map([...older, ...model.alerts]);
    if (nextPage === null && items.some(({ id }) => !known.has(id))) nextPage = "0";
    const sorted = [...known.values()].sort((a, b) => RANKS[toneOf(a)] - RANKS[toneOf(b)] || b.time - a.time);
    if (!held) return sorted;
    const shown = new Set(items.map(({ id }) => id));
    return [...items.map((alert) => known.get(alert.id) ?? alert), ...sorted.filter(({ id }) => !shown.has(id))];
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
    /** @param {{canChange: boolean}} context */
    paint(context) {
      canChange = context.canChange;
      if (changed(model.alerts, older, held)) items = arranged();
      count.show(model.firing, () => model.firing > 0 && t("alerts.firing", { n: model.firing }));
      deliveries.show(model.destinations, () => model.destinations.map(deliveryTrouble));
      const isEmpty = Boolean(model.listing) && !items.length;
      cover.show(isEmpty, () => isEmpty && emptyState("bell", t("alerts.none"), h("p", {}, t("alerts.none.advice"))));
      more.hidden = nextPage === null || model.alerts.size < FEWEST_LIVE;
      list.show(items);
    },
  };
}

/** @param {Destination} destination */
function deliveryTrouble({ name, error, waiting, dropped }) {
  if (!error && !dropped) return null;
  const counts = t("delivery.counts", { waiting: number(waiting), dropped: number(dropped) });
  return h(
    "p",
    { class: "fleet-notice" },
    icon("warning"),
    h(
      "span",
      {},
      h("strong", {}, t(error ? "delivery.failing" : "delivery.lost", { name })),
      error && ` ${error}.`,
      ` ${counts}`,
    ),
  );
}
