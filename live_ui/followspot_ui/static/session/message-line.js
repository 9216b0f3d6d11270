// A message in the feed. It shows at once as plain text, and as Markdown when that has come.

import { proseOf, proseView } from "../bodies/prose.js";
import { agentText } from "../lib/agent-text.js";
import { address, getJson } from "../lib/api.js";
import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { errorState } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { pageRoute } from "./loader.js";
import { t } from "./texts.js";

/** @import { MessageRow } from "../lib/rows.js" */

const LONG = { characters: 900, lines: 14 };

/** @type {WeakMap<MessageRow, HTMLElement>} The messages that the person has opened. They outlive their lines. */
const opened = new WeakMap();

/**
 * @param {import("./controller.js").Controller} controller
 * @param {number} position
 * @returns {import("./feed-lines.js").Line}
 */
export function messageLine(controller, position) {
  const element = h("article", { class: "message" });
  const changed = changeDetector();

  /** @param {MessageRow} message */
  async function open(message) {
    controller.pause();
    const source = address(pageRoute(controller.id, "message"), { id: message.id });
    try {
      opened.set(
        message,
        message.housekeeping && !message.clipped ? plain(message) : proseOf({ source, ...(await getJson(source)) }),
      );
    } catch (error) {
      opened.set(
        message,
        errorState(error, () => open(message)),
      );
    }
    controller.changed();
  }

  /** @param {MessageRow} message */
  function close(message) {
    opened.delete(message);
    controller.changed();
  }

  return {
    element,
    paint() {
      const row = controller.store.rows.get(position);
      const message = row?.type === "message" ? row : undefined;
      const prose = controller.store.prose.get(position);
      const whole = message && opened.get(message);
      if (!changed(message, prose, whole)) return;
      if (!message) return fill(element, h("span", { class: "placeholder" }));
      const long =
        message.clipped || message.text.length > LONG.characters || message.text.split("\n").length > LONG.lines;
      setAttributes(element, {
        "data-role": message.housekeeping ? "housekeeping" : message.role,
        "data-failed": message.failed,
        "data-cut": long && !whole,
      });
      fill(
        element,
        labelOf(message),
        whole ?? (prose && !message.housekeeping ? proseView(prose) : plain(message)),
        long &&
          h(
            "button",
            { class: "link", onclick: () => (whole ? close : open)(message) },
            t(whole ? "message.less" : "message.more"),
          ),
      );
    },
  };
}

/** @param {MessageRow} message */
function labelOf({ role, reasoning, failed }) {
  if (reasoning || failed) return h("strong", { class: "message-label" }, failed ? common("stopped") : t("reasoning"));
  return h("span", { class: "spoken-only" }, t(`role.${role}`));
}

/** @param {MessageRow} message */
function plain({ text }) {
  const paragraphs = text.trim().split(/\n\s*\n/);
  return h(
    "div",
    { class: "prose plain" },
    paragraphs.map((paragraph) => h("p", {}, agentText(paragraph))),
  );
}
