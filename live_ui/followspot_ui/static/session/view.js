// The session page, put together from its parts.

import { changeDetector, fill, h, oncePerFrame } from "../lib/dom.js";
import { actionOf } from "../lib/marks.js";
import { fleetAddress } from "../lib/router.js";
import { onServerStatus } from "../lib/server-status.js";
import { emptyState, loadingState, sessionName } from "../lib/widgets.js";
import { markPhrase } from "../search/session-hits.js";
import { bindKeys } from "../shell/keys.js";
import { showInTab } from "../shell/tab.js";
import { t as common } from "../texts/common.js";
import { Controller } from "./controller.js";
import { createFeed } from "./feed.js";
import { Follow } from "./follow.js";
import { createInspector } from "./inspector.js";
import { parentLink } from "./subagents.js";
import { createSummary } from "./summary.js";
import { t } from "./texts.js";
import { createToolbar, toggleRed } from "./toolbar.js";

/**
 * @param {import("../main.js").Stage} stage
 * @param {string} id
 */
export function sessionView(stage, id) {
  const { root, header, signal, kept } = stage;
  kept.follow ??= new Follow();
  const schedulePaint = oncePerFrame(paint);
  const controller = new Controller(id, kept.follow, () => {
    schedulePaint();
    // A tab in the background gets no frames, and that is when its title matters.
    if (document.hidden) paintTab();
  });
  const summary = createSummary(controller, signal);
  const toolbar = createToolbar(controller, signal);
  const feed = createFeed(controller);
  const inspector = createInspector(controller);
  const page = h(
    "div",
    { class: "session" },
    summary.element,
    h("section", { class: "feed-column" }, toolbar.element, feed.element),
    inspector.element,
  );
  const mark = markPhrase(inspector.element, signal);
  const changed = { phase: changeDetector(), parent: changeDetector() };

  function paintTab() {
    const { store } = controller;
    if (!signal.aborted) showInTab(store.session ? sessionName(store.session) : id, moodOf(store));
  }

  function paint() {
    if (signal.aborted) return;
    const { phase, store } = controller;
    const [parent, call] = [store.session?.parent_id, store.session?.parent_call_id ?? store.startedBy];
    paintTab();
    if (changed.phase(phase)) fill(root, phase === "shown" ? page : absence(phase, id));
    if (changed.parent(parent, call)) {
      fill(header.crumbs, h("a", { href: fleetAddress() }, common("sessions")), parent && parentLink(parent, call));
    }
    if (!store.session) return;
    summary.paint(store.session);
    toolbar.paint();
    inspector.paint();
    feed.paint();
    mark(controller.filter.text);
  }

  addEventListener("resize", schedulePaint, { signal });
  onServerStatus(schedulePaint, signal);
  bindKeys(
    [
      { key: "j", does: t("keys.next"), run: () => controller.step(1) },
      { key: "k", does: t("keys.previous"), run: () => controller.step(-1) },
      { key: "n", does: t("red.next"), run: () => controller.step(1, { red: true }) },
      { key: "p", does: t("red.previous"), run: () => controller.step(-1, { red: true }) },
      { key: "r", does: t("filter.red.hint"), run: () => toggleRed(controller) },
      { key: "f", does: t("follow.hint"), run: () => controller.toggleFollow() },
      { key: "/", does: t("keys.filter"), run: toolbar.focusText },
    ],
    signal,
  );
  controller.start(stage);
  paint();
}

/**
 * Red while the newest action that has a result is red, or if the agent has stopped on a failure or an error.
 * @param {import("./store.js").SessionStore} store
 * @returns {import("../shell/tab.js").Mood}
 */
function moodOf({ session, marks }) {
  if (session?.state === "waiting") return "waiting";
  const settled = marks.findLast((mark) => (actionOf(mark)?.status ?? "pending") !== "pending");
  if (settled && actionOf(settled)?.red) return "red";
  if (session?.state === "running") return "running";
  return session?.verdict === "failing" || session?.error ? "red" : "idle";
}

/**
 * @param {"loading" | "awaited" | "gone"} phase
 * @param {string} id
 */
function absence(phase, id) {
  if (phase === "loading") return loadingState();
  return emptyState(
    phase === "gone" ? "deleted" : "clock",
    t(`session.${phase}`),
    h("code", {}, id),
    h("p", {}, t(`session.${phase}.advice`)),
    h("a", { class: "button", href: fleetAddress() }, t("session.all")),
  );
}
