// An action in the feed.

import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { evidenceOf, failureLabel, riskBadge } from "../lib/verdicts.js";
import { actionTitle, lineCounts } from "../lib/widgets.js";
import { lookOf, statusSign } from "./status.js";
import { troubleInside } from "./subagents.js";
import { t } from "./texts.js";

/** @import { Controller } from "./controller.js" */
/** @import { Line } from "./feed-lines.js" */
/** @import { SessionStore } from "./store.js" */
/** @import { ActionRow } from "../lib/rows.js" */

const WORTH_TIMING = 1;

/**
 * @param {Controller} controller
 * @param {number} position
 * @returns {Line}
 */
export function actionLine(controller, position) {
  const element = h("button", { class: "action-row", onclick: () => controller.pickAt(position) });
  const changed = changeDetector();
  return {
    element,
    paint() {
      const { store } = controller;
      const action = store.actionAt(position);
      const look = action && lookOf(action, store);
      setAttributes(element, {
        "data-id": action?.id,
        "data-state": look?.state,
        "data-failure": action?.failure,
        "aria-current": action !== undefined && action.id === controller.selectedId,
        "aria-label": action ? null : t("row.loading"),
      });
      const { red, failing } = store.troubleIn(store.subagentsAt(position));
      if (!changed(action, look?.words, look?.sign, store.session?.cwd, red, failing)) return;
      fill(element, action ? actionRowContent(action, store) : h("span", { class: "placeholder" }));
    },
  };
}

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
export function actionRowContent(action, store) {
  const took = (action.finished ?? action.time) - action.time;
  const hiddenCheck = action.checks?.find(({ hidden }) => hidden);
  return [
    actionTitle(action, store.session?.cwd),
    troubleInside(store.troubleIn(store.subagentsAt(action.position))),
    riskBadge(action),
    action.added + action.removed > 0 && lineCounts(action),
    took >= WORTH_TIMING && h("span", { class: "took wide-only" }, duration(took)),
    failureLabel(action),
    statusSign(action, store),
    hiddenCheck && evidenceOf(hiddenCheck),
  ];
}
