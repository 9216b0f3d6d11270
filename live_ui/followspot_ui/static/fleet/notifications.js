// Browser notifications of new alerts, for those who ask for them.

import { visible } from "../lib/agent-text.js";
import { fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { preference, setPreference } from "../lib/preferences.js";
import { navigate } from "../lib/router.js";
import { alertAddress, alertHeadline } from "./alert-row.js";
import { addressWith } from "./query.js";
import { t } from "./texts.js";

/** @import { Alert } from "./frames.js" */

const MOST_IN_A_BURST = 3;
const BURST_MS = 30_000;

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
    setAttributes(button, { "aria-pressed": isOn() });
    fill(failure, wanted && !isOn() && t("notify.refused"));
  }
  return button;
}

/** Gives a function to call with the live alerts after each frame. Those of the first call are not news. */
export function notifier() {
  /** @type {Map<string, Alert> | undefined} */
  let before;
  let newest = 0;
  let burst = { began: Number.NEGATIVE_INFINITY, length: 0 };

  return (/** @type {Map<string, Alert>} */ alerts) => {
    if (alerts === before) return;
    // An old alert enters the live feed when newer ones resolve. A minute allows for workers that are not in step.
    const news = [...alerts.values()].filter(({ id, time }) => before && !before.has(id) && time > newest - 60);
    newest = Math.max(newest, ...[...alerts.values()].map(({ time }) => time));
    before = alerts;
    const loud = news.filter((alert) => alert.state === "firing" && !alert.muted && !alert.acknowledged);
    if (!loud.length || !isOn()) return;
    if (performance.now() - burst.began > BURST_MS) burst = { began: performance.now(), length: 0 };
    burst.length += loud.length;
    if (burst.length > MOST_IN_A_BURST) {
      return notify(t("notify.many", { n: burst.length }), "", "burst", addressWith({ view: "alerts" }));
    }
    for (const alert of loud) {
      const body = [alert.command, alert.title ?? alert.session_id].filter(Boolean).join("\n");
      notify(alertHeadline(alert), visible(body), alert.id, alertAddress(alert));
    }
  };
}

/** @type {(title: string, body: string, tag: string, url: string) => void} The tag makes one of several tabs' notices. */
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
