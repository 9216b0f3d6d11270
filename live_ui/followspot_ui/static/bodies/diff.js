// The choice between a unified diff and one side by side.

import { h } from "../lib/dom.js";
import { preference, setPreference } from "../lib/preferences.js";
import { t } from "./texts.js";

const LAYOUTS = /** @type {const} */ (["unified", "split"]);

/** A phone has no room for two sides. */
export function diffLayout() {
  return preference("diff") === "split" && matchMedia("(width >= 760px)").matches ? "split" : "unified";
}

/** @param {() => void} onChange */
export function layoutSwitch(onChange) {
  /** @param {(typeof LAYOUTS)[number]} layout */
  const button = (layout) =>
    h(
      "button",
      {
        class: "button",
        "aria-pressed": layout === diffLayout(),
        onclick() {
          setPreference("diff", layout);
          onChange();
        },
      },
      t(`layout.${layout}`),
    );
  return h("div", { class: "joined small wide-only" }, LAYOUTS.map(button));
}
