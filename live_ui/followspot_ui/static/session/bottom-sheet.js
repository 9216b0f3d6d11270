// On a phone the inspector has three heights. A tap on its handle goes to the next, and a drag to the nearest.

import { h, setAttributes } from "../lib/dom.js";
import { t } from "./texts.js";

const HEIGHTS = ["low", "half", "full"];
const LEAST_DRAG = 8;

/** @param {HTMLElement} sheet */
export function createBottomSheet(sheet) {
  /** @type {{y: number, height: number} | undefined} */
  let grip;
  let dragged = false;
  const handle = h("button", { class: "sheet-handle narrow-only", "aria-label": t("sheet.resize") });

  /** @param {string} height */
  function settle(height) {
    sheet.style.height = "";
    sheet.dataset.height = height;
    setAttributes(handle, { "aria-expanded": height !== "low" });
  }

  function release() {
    const share = sheet.offsetHeight / innerHeight;
    if (grip && dragged) settle(share < 0.25 ? "low" : share < 0.6 ? "half" : "full");
    grip = undefined;
  }

  setAttributes(handle, {
    onpointerdown(/** @type {PointerEvent} */ { clientY, pointerId }) {
      grip = { y: clientY, height: sheet.offsetHeight };
      dragged = false;
      handle.setPointerCapture(pointerId);
    },
    onpointermove(/** @type {PointerEvent} */ { clientY }) {
      if (!grip || (!dragged && Math.abs(clientY - grip.y) < LEAST_DRAG)) return;
      dragged = true;
      sheet.style.height = `${grip.height + grip.y - clientY}px`;
    },
    onpointerup: release,
    onpointercancel: release,
    onclick() {
      const index = HEIGHTS.indexOf(sheet.dataset.height ?? "");
      if (!dragged) settle(HEIGHTS[(index + 1) % HEIGHTS.length]);
      dragged = false;
    },
  });
  settle("half");
  return { handle, raise: () => sheet.dataset.height === "low" && settle("half") };
}
