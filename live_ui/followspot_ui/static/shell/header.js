// The bar above every view, and the notice under it while the page may be behind.

import { addressUnderFilters } from "../fleet/query.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { language } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { setPreference } from "../lib/preferences.js";
import { currentPath, onNavigate } from "../lib/router.js";
import { onServerStatus, serverStatus } from "../lib/server-status.js";
import { iconButton } from "../lib/widgets.js";
import { t } from "../texts/common.js";
import { showKeys } from "./keys.js";

/** @import { Connection } from "../lib/live-socket.js" */

const VIEWS = /** @type {const} */ (["usage", "ask"]);

/**
 * @param {() => void} onLanguage Called once the person has chosen the other language.
 * @param {AbortSignal} signal
 */
export function createHeader(onLanguage, signal) {
  const crumbs = h("nav", { class: "crumbs", "aria-label": t("sessions") });
  const light = h("span", { class: "connection" });
  const notice = h("div", { class: "connection-notice", role: "status" });
  const other = language() === "en" ? "ru" : "en";
  const switchLanguage = () => {
    setPreference("language", other);
    onLanguage();
  };
  const bar = h(
    "div",
    { class: "app-bar" },
    h(
      "a",
      { class: "brand", href: "./", "aria-label": "followspot" },
      h("img", { src: "static/icons/idle.svg", alt: "", width: 20, height: 20 }),
      h("span", {}, "followspot"),
    ),
    crumbs,
    light,
    VIEWS.map((view) => viewLink(view, signal)),
    h("button", { class: "button quiet", lang: other, onclick: switchLanguage }, t("language.other")),
    iconButton("theme", t("theme.switch"), { onclick: switchTheme }),
    iconButton("keyboard", t("keys.title"), { class: "button quiet wide-only", onclick: showKeys }),
  );
  const changed = changeDetector();
  /** @type {Connection | undefined} None in a view that has no live feed. */
  let connection;

  function paint() {
    if (!connection) return;
    const trouble = connection === "live" && serverStatus()?.trouble;
    if (!changed(connection, trouble)) return;
    const state = trouble ? "behind" : connection;
    light.dataset.connection = state;
    fill(light, t(`connection.${state}`));
    if (state === "live" || state === "connecting") fill(notice);
    else fill(notice, icon("warning"), h("span", {}, t(`connection.${state}.advice`), trouble && ` ${trouble}`));
  }

  onServerStatus(paint, signal);
  return {
    element: h("header", {}, bar, notice),
    /** A place in the bar for the view's own links. */
    crumbs,
    /** @param {Connection} latest */
    showConnection(latest) {
      connection = latest;
      paint();
    },
  };
}

/**
 * A link that takes the fleet's filters along. From a session's page, Ask takes that session instead.
 * @param {(typeof VIEWS)[number]} view
 * @param {AbortSignal} signal
 */
function viewLink(view, signal) {
  const link = h(
    "a",
    { class: "button quiet", "aria-current": currentPath() === view ? "page" : null },
    t(`view.${view}`),
  );
  const session = /^sessions\/(.+)/.exec(currentPath())?.[1];
  const fromSession = view === "ask" ? `ask?session=${session}` : view;
  const aim = () => setAttributes(link, { href: session ? fromSession : addressUnderFilters(view) });
  onNavigate(aim, signal);
  aim();
  return link;
}

/** Switching back to the system's theme forgets the choice, so that the page follows the system again. */
function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  setPreference("theme", root.dataset.theme);
}
