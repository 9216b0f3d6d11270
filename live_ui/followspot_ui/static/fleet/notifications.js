// Browser notifications of new troubles, for those who ask for them. They go on whichever view is open.

import { visible } from "../lib/agent-text.js";
import { address } from "../lib/api.js";
import { fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { openLive } from "../lib/live-socket.js";
import { preference, setPreference } from "../lib/preferences.js";
import { actionAddress, navigate } from "../lib/router.js";
import { alertHeadline } from "./alert-row.js";
import { FleetModel } from "./model.js";
import { t } from "./texts.js";
import { troublesOf } from "./troubles.js";

/** @import { Alert } from "./frames.js" */

const MOST_IN_A_BURST = 3;
const BURST_MS = 30_000;

let life = new AbortController();

const isOn = () => preference("notify") === "on" && globalThis.Notification?.permission === "granted";

/** @param {HTMLElement} failure Where to say that the browser will not. */
export function notificationSwitch(failure) {
  const button = h(
    "button",
    { class: "button quiet", "aria-pressed": isOn(), title: t("notify.hint"), onclick: flip },
    icon("bell"),
    t("notify"),
  );
  async function flip() {
    const wanted = !isOn();
    if (wanted) await globalThis.Notification?.requestPermission();
    setPreference("notify", wanted ? "on" : "off");
    await runNotifications();
    setAttributes(button, { "aria-pressed": isOn() });
    fill(failure, wanted && !isOn() && t("notify.refused"));
  }
  return button;
}

/**
 * Follows the alerts if the person wants notifications, and stops if not.
 * @returns {Promise<void>} Settles once that is so, or the server has failed to answer.
 */
export function runNotifications() {
  life.abort();
  life = new AbortController();
  const [model, notifyOf] = [new FleetModel(), notifier()];
  return new Promise((resolve) => {
    if (!isOn()) return resolve();
    openLive("api/v1/live?limit=1", {
      signal: life.signal,
      onConnection: (connection) => (connection === "lost" || connection === "refused") && resolve(),
      onFrame(frame) {
        model.apply(frame);
        notifyOf(model.alerts);
        resolve();
      },
    });
  });
}

/** Gives a function to call with the live alerts after each frame. Those of the first call are not news. */
function notifier() {
  /** @type {Map<string, Alert> | undefined} */
  let before;
  let newest = 0;
  let burst = { began: Number.NEGATIVE_INFINITY, troubles: new Set() };

  return (/** @type {Map<string, Alert>} */ alerts) => {
    if (alerts === before) return;
    // An old alert enters the live feed when newer ones resolve. A minute allows for workers that are not in step.
    const news = troublesOf(alerts.values()).filter(
      ({ lead }) => before && !before.has(lead.id) && lead.time > newest - 60,
    );
    newest = Math.max(newest, ...[...alerts.values()].map(({ time }) => time));
    before = alerts;
    const loud = news.filter(({ lead }) => lead.state === "firing" && !lead.muted && !lead.acknowledged);
    if (!loud.length) return;
    if (performance.now() - burst.began > BURST_MS) burst = { began: performance.now(), troubles: new Set() };
    for (const { id } of loud) burst.troubles.add(id);
    const n = burst.troubles.size;
    if (n > MOST_IN_A_BURST) return notify(t("notify.many", { n }), "", "burst", address("./?view=alerts").href);
    for (const { id, lead } of loud) {
      const body = [lead.command, lead.evidence, lead.claim, lead.title ?? lead.session_id].filter(Boolean).join("\n");
      notify(alertHeadline(lead), visible(body), id, actionAddress(lead));
    }
  };
}

/** @type {(title: string, body: string, tag: string, url: string) => void} It replaces any that has the same tag. */
function notify(title, body, tag, url) {
  try {
    const notification = new Notification(title, { body, tag, icon: "static/icons/red.svg" });
    notification.onclick = () => {
      focus();
      navigate(url);
      notification.close();
    };
  } catch {
    // Phones grant the permission, and then allow notifications only from a service worker.
  }
}
