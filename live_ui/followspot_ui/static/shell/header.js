// The bar above every view, and the notice under it while the connection is down.

import { fill, h } from "../lib/dom.js";
import { language } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { setPreference } from "../lib/preferences.js";
import { iconButton } from "../lib/widgets.js";
import { t } from "../texts/common.js";
import { showKeys } from "./keys.js";

/** @param {() => void} onLanguage Called once the person has chosen the other language. */
export function createHeader(onLanguage) {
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
    h("button", { class: "button quiet", lang: other, onclick: switchLanguage }, t("language.other")),
    iconButton("theme", t("theme.switch"), { onclick: switchTheme }),
    iconButton("keyboard", t("keys.title"), { class: "button quiet wide-only", onclick: showKeys }),
  );
  return {
    element: h("header", {}, bar, notice),
    /** A place in the bar for the view's own links. */
    crumbs,
    /** @param {import("../lib/live-socket.js").Connection} connection */
    showConnection(connection) {
      if (light.dataset.connection === connection) return;
      light.dataset.connection = connection;
      fill(light, t(`connection.${connection}`));
      const down = connection === "lost" || connection === "refused";
      fill(notice, down && [icon("warning"), t(`connection.${connection}.advice`)]);
    },
  };
}

/** Switching back to the system's theme forgets the choice, so that the page follows the system again. */
function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  setPreference("theme", root.dataset.theme);
}
