// The Action tab: the frame that every kind's body sits in.

import { diffLayout } from "../bodies/diff.js";
import { rawView } from "../bodies/raw.js";
import { bodyOf } from "../bodies/registry.js";
import { agentText } from "../lib/agent-text.js";
import { address, getJson, RequestFailed } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { Latest } from "../lib/latest.js";
import { mayChange } from "../lib/server-status.js";
import { riskBadge } from "../lib/verdicts.js";
import { actionTitle, emptyState, errorState, loadingState } from "../lib/widgets.js";
import { leadOf } from "./action-lead.js";
import { pageRoute } from "./loader.js";
import { lookOf, statusBadge } from "./status.js";
import { t } from "./texts.js";
import { turnLength, turnStart } from "./turn-line.js";

/** @import { ActionRow } from "../lib/rows.js" */
/** @import { SessionStore } from "./store.js" */

/** Until then the last action stays, whole. A flash of "Loading" at every step would be worse. */
const PATIENCE_MS = 250;

/** @param {import("./controller.js").Controller} controller */
export function createActionPane(controller) {
  const header = h("div", { class: "action-header" });
  const lead = h("div", { class: "action-lead" });
  const body = h("div", { class: "action-body" });
  const raw = h("div");
  const scroller = h("div", { class: "action-scroller", tabindex: 0 }, body, raw);
  const newer = h("button", { class: "resume", hidden: true, onclick: () => withheld?.() }, icon("down"), t("newer"));
  const changed = { wish: changeDetector(), id: changeDetector(), header: changeDetector(), lead: changeDetector() };
  /** @type {string | null} The action on show. Under a flood it trails the selected one, header and body together. */
  let shownId = null;
  let impatience = 0;
  /** @type {(() => void) | undefined} Shows a newer body, which waits while the person reads further up. */
  let withheld;
  let drawn = "";

  /**
   * Whoever opens or copies something in a body wants it to stay. This runs first, so a button can still resume.
   * @param {Event} event
   */
  function stay({ target }) {
    const selecting = getSelection()?.isCollapsed === false;
    if (selecting || (target instanceof Element && target.closest("button, summary"))) controller.pause(shownId);
  }
  scroller.addEventListener("click", stay, { capture: true });
  body.addEventListener("scroll", () => isScrolledBack(body) || withheld?.(), { capture: true });

  /**
   * @param {string | null} id
   * @param {import("../lib/dom.js").Child} content
   */
  function show(id, content) {
    clearTimeout(impatience);
    impatience = 0;
    withheld = undefined;
    newer.hidden = true;
    if (id !== shownId) {
      fill(raw);
      scroller.scrollTop = 0;
    }
    shownId = id;
    fill(body, content);
    paintFrame();
  }

  /**
   * @param {string} id
   * @param {import("../bodies/types.js").ActionBody} loaded
   */
  function offer(id, loaded) {
    const contents = JSON.stringify([loaded.sheets, loaded.row.status]);
    function draw() {
      drawn = contents;
      const wasOpen = id === shownId && raw.querySelector("details")?.open === true;
      show(id, bodyOf(loaded));
      fill(raw, rawView(address(pageRoute(controller.id, "raw"), { id }), wasOpen));
    }
    if (id !== shownId || !isScrolledBack(body)) return draw();
    // A row also changes when a later command puts its failure right, and then there is no new output.
    if (drawn === contents) return;
    withheld = draw;
    newer.hidden = false;
  }

  function wishChanged() {
    const { selectedId: id, store, reconnections } = controller;
    return changed.wish(id, store.actions.get(id ?? ""), diffLayout(), reconnections);
  }

  /** @type {Latest<string>} */
  const latest = new Latest(async (id, signal) => {
    const source = address(pageRoute(controller.id, "action"), { id, layout: diffLayout() });
    try {
      const answer = await getJson(source, {}, signal);
      if (id !== controller.selectedId && !controller.follow.active) return;
      const { store } = controller;
      if (!store.actions.has(id)) {
        store.offerRows([answer.row]);
        // The row came with this very body, so it is no reason to load the body again.
        if (id === controller.selectedId) wishChanged();
        controller.changed();
      }
      offer(id, { ...answer, source, cwd: store.session?.cwd, relayout: controller.changed });
    } catch (error) {
      if (signal.aborted || id !== controller.selectedId) return;
      const missing = error instanceof RequestFailed && error.status === 404;
      show(id, missing ? missingState(() => controller.resume()) : errorState(error, () => latest.ask(id)));
    }
  });

  function paintFrame() {
    const { store } = controller;
    const action = store.actions.get(shownId ?? "");
    header.hidden = !action;
    if (
      changed.header(
        action,
        action && store.turns[action.turn],
        action && lookOf(action, store).words,
        store.session?.state,
      )
    ) {
      fill(header, action && headerOf(action, store));
    }
    if (changed.lead(action, store.versions.children, store.report, mayChange())) {
      fill(lead, action && leadOf(action, store));
    }
  }

  return {
    element: h("div", { class: "pane action-pane" }, header, lead, scroller, newer),
    paint() {
      const { selectedId: id, follow } = controller;
      if (wishChanged()) {
        const picked = changed.id(id) && !follow.active;
        if (id === null) show(null, emptyState("terminal", t("action.none"), h("p", {}, t("action.none.advice"))));
        else latest.ask(id, { urgent: picked });
        if (id !== shownId && (picked || shownId === null)) {
          impatience ||= setTimeout(() => show(controller.selectedId, loadingState()), PATIENCE_MS);
        }
      }
      paintFrame();
    },
  };
}

/**
 * Whether the person has left the end of a terminal's output. It is a reversed column, which scrolls below zero.
 * @param {HTMLElement} body
 */
function isScrolledBack(body) {
  const output = body.querySelector(".terminal [data-sheet=output]");
  return output !== null && (output.scrollTop < -1 || output.matches(".opened"));
}

/**
 * @param {ActionRow} action
 * @param {SessionStore} store
 */
function headerOf(action, store) {
  const turn = store.turns[action.turn];
  const model = action.model ?? turn?.model;
  const facts = [
    turn && turnStart(turn),
    model && agentText(model),
    turn && [t("action.turn"), " ", turnLength(turn, store)],
    h("code", {}, agentText(action.tool)),
  ].filter(Boolean);
  return [
    h("h2", {}, actionTitle(action, store.session?.cwd)),
    h("div", { class: "action-badges" }, riskBadge(action), statusBadge(action, store)),
    h(
      "p",
      { class: "action-facts" },
      facts.map((fact, index) => [index > 0 && " · ", fact]),
    ),
  ];
}

/** @param {() => void} follow */
function missingState(follow) {
  return emptyState(
    "search",
    t("action.missing"),
    h("button", { class: "button", onclick: follow }, t("action.missing.advice")),
  );
}
