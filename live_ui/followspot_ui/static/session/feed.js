// The feed: turns, messages and actions, of which only those near the viewport exist.

import { changeDetector, fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { setQuery } from "../lib/router.js";
import { emptyState, loadingState } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { entriesOf, foldLength, meaningOf } from "./entries.js";
import { feedLines } from "./feed-lines.js";
import { t } from "./texts.js";

const FOLD_SAMPLE = 20;

/** @param {import("./controller.js").Controller} controller */
export function createFeed(controller) {
  const viewport = h("div", { class: "feed", tabindex: 0, role: "group", "aria-label": t("feed") });
  const nothing = h("div", { class: "feed-nothing" });
  const resume = h("button", { class: "resume", onclick: () => controller.resume() });
  /** @type {Set<number>} */
  const unfolded = new Set();
  const changed = { entries: changeDetector(), nothing: changeDetector(), since: changeDetector() };
  let entries = /** @type {number[]} */ ([]);
  /** @type {number | undefined} */
  let revealed;

  const list = new WindowedList(viewport, {
    ...feedLines(controller, unfolded),
    onUnpin: () => controller.pause(),
    onWindow: (drawn) =>
      controller.loader.want([controller.position, ...drawn.flatMap(positionsOf)].filter((at) => at >= 0)),
  });

  /** @param {number} entry The rows that it needs. Only its rows tell whether a fold holds reasoning. */
  function positionsOf(entry) {
    const { type, at } = meaningOf(entry);
    if (type !== "fold") return type === "row" ? [at] : [];
    return Array.from({ length: Math.min(foldLength(controller.store, at), FOLD_SAMPLE) }, (_, index) => at + index);
  }

  function paintNothing() {
    const { filter } = controller;
    const searching = filter.isSearch && (!filter.found || filter.hits?.isComplete === false);
    if (!changed.nothing(entries.length > 0, filter.active, searching)) return;
    if (entries.length > 0) fill(nothing);
    else if (searching) fill(nothing, loadingState());
    else if (!filter.active) fill(nothing, emptyState("clock", t("feed.empty"), h("p", {}, t("feed.empty.advice"))));
    else {
      const clear = () => setQuery({ q: null, kind: null, red: null, only: null });
      fill(
        nothing,
        emptyState("filter", t("filter.nothing"), h("button", { class: "button", onclick: clear }, t("filter.clear"))),
      );
    }
  }

  return {
    element: h("div", { class: "feed-frame" }, viewport, nothing, resume),
    paint() {
      const { store, filter, follow, position } = controller;
      if (changed.entries(store, store.versions.feed, filter, filter.found, filter.hits?.found.size, ...unfolded)) {
        entries = entriesOf(store, filter, unfolded);
      }
      list.pinned = follow.active;
      list.show(entries);
      if (revealed !== controller.reveals && position >= 0) {
        list.reveal(entries.indexOf(position), { centre: revealed === undefined });
        revealed = controller.reveals;
      }
      paintNothing();
      const since = follow.cameSince(store.session?.counts.actions ?? 0);
      if (changed.since(since)) fill(resume, icon("follow"), t("follow.since", { n: since }));
      resume.hidden = since === 0;
    },
  };
}
