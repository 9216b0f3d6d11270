// The browser tab's title and icon, which is all that a person sees of a page in the background.

import { visible } from "../lib/agent-text.js";

/** @typedef {"idle" | "running" | "waiting" | "red"} Mood */

const SIGNS = { idle: "", running: "▶ ", waiting: "⏸ ", red: "✕ " };

/**
 * @param {string} title
 * @param {Mood} [mood]
 */
export function showInTab(title, mood = "idle") {
  const whole = `${SIGNS[mood]}${visible(title)} · followspot`;
  if (document.title !== whole) document.title = whole;
  const link = document.querySelector("link[rel=icon]");
  const image = `static/icons/${mood}.svg`;
  if (link?.getAttribute("href") !== image) link?.setAttribute("href", image);
}
