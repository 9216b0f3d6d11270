// The whole fleet's actions, and the red ones among them, over time.

import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { dateAndTime, hoursAndMinutes } from "../lib/format.js";
import { currentQuery } from "../lib/router.js";
import { t as common } from "../texts/common.js";
import { slot } from "./pieces.js";
import { addressWith } from "./query.js";
import { t } from "./texts.js";

/** @import { Chart } from "./frames.js" */

const SPANS = /** @type {const} */ (["hour", "day", "week"]);
const HEIGHT = 40;
/** So that one red action among thousands can be seen. */
const LEAST_HEIGHT = 2;
const SVG = "http://www.w3.org/2000/svg";

export function activityChart() {
  const caption = h("span", { class: "chart-caption", title: t("chart.hint") });
  const spans = slot(h("span", { class: "chart-spans" }));
  const drawing = document.createElementNS(SVG, "svg");
  const [floor, all, red, cursor] = ["floor", "all", "red", "cursor"].map((name) => {
    const shape = drawing.appendChild(document.createElementNS(SVG, "path"));
    shape.setAttribute("class", `chart-${name}`);
    return shape;
  });
  const changed = changeDetector();
  /** @type {Chart | undefined} */
  let chart;
  /** @type {number | null} */
  let pointed = null;

  function draw() {
    if (!chart || !changed(chart, pointed)) return;
    const { actions, start, step } = chart;
    const scale = HEIGHT / Math.max(1, ...actions);
    /** @param {number[]} counts */
    const heights = (counts) => counts.map((count) => count && Math.max(LEAST_HEIGHT, count * scale));
    /** @param {number[]} counts */
    const sum = (counts) => (pointed === null ? counts.reduce((a, b) => a + b) : counts[pointed]);
    const words = [common("count.actions", { n: sum(actions) }), common("count.red", { n: sum(chart.red) })];
    const moment = step > 3600 ? dateAndTime : hoursAndMinutes;
    setAttributes(drawing, {
      viewBox: `0 0 ${actions.length} ${HEIGHT}`,
      "aria-label": `${t("chart.hint")}: ${words.join(", ")}`,
    });
    floor.setAttribute("d", bars(actions.map(() => 1)));
    all.setAttribute("d", bars(heights(actions)));
    red.setAttribute("d", bars(heights(chart.red)));
    cursor.setAttribute("d", bars(actions.map((_, index) => (index === pointed ? HEIGHT : 0))));
    fill(
      caption,
      h("span", { class: "legend" }, words[0]),
      h("span", { class: "legend legend-red" }, words[1]),
      pointed !== null && h("span", {}, moment(start + pointed * step)),
    );
  }

  /** @param {PointerEvent} event */
  function point({ type, clientX }) {
    const { left, width } = drawing.getBoundingClientRect();
    const length = chart?.actions.length ?? 0;
    const index = Math.floor(((clientX - left) / width) * length);
    pointed = type === "pointermove" && index >= 0 && index < length ? index : null;
    draw();
  }

  setAttributes(drawing, {
    role: "img",
    "aria-label": t("chart.hint"),
    preserveAspectRatio: "none",
    onpointermove: point,
    onpointerleave: point,
  });
  return {
    element: h("div", { class: "chart" }, caption, spans.element, drawing),
    /** @param {Chart | undefined} latest */
    paint(latest) {
      if (latest?.step !== chart?.step) pointed = null;
      chart = latest;
      spans.show(location.search, () => SPANS.map(spanLink));
      draw();
    },
  };
}

/** @param {(typeof SPANS)[number]} span */
function spanLink(span) {
  const isCurrent = span === (currentQuery().get("span") || SPANS[0]);
  const href = addressWith({ span: span === SPANS[0] ? null : span });
  return h("a", { href, "aria-current": isCurrent }, t(`span.${span}`));
}

/** @param {number[]} heights */
function bars(heights) {
  return heights.map((height, x) => (height ? `M${x} ${HEIGHT}v${-height}h0.72v${height}z` : "")).join("");
}
