// What the whole session did: to one file, with its history, or to all that it changed.

import { diffLayout, layoutSwitch } from "../bodies/diff.js";
import { sheetView } from "../bodies/sheet.js";
import { filePath } from "../lib/agent-text.js";
import { address, getJson } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { hoursAndMinutes } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Latest } from "../lib/latest.js";
import { currentQuery, setQuery } from "../lib/router.js";
import { emptyState, errorState, iconButton, lineCounts, loadingState } from "../lib/widgets.js";
import { WindowedList } from "../lib/windowed-list.js";
import { actionRowContent } from "./feed-lines.js";
import { filesInOrder, fileTitle } from "./files-pane.js";
import { pageRoute } from "./loader.js";
import { t } from "./texts.js";

/** @import { Controller } from "./controller.js" */
/** @import { FileBody } from "../bodies/types.js" */
/** @import { FileRow } from "../lib/rows.js" */

const USUAL_DIFF_HEIGHT = 320;

const backButton = () => iconButton("left", t("files.back"), { onclick: () => setQuery({ tab: "files", file: null }) });

/**
 * @param {Controller} controller
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<FileBody>}
 */
async function loadFile(controller, path, signal) {
  const source = address(pageRoute(controller.id, "file"), { path, layout: diffLayout() });
  return { source, ...(await getJson(source, {}, signal)) };
}

/**
 * @param {FileBody} body
 * @param {import("../lib/dom.js").Child} title
 */
function netDiff(body, title) {
  const { net } = body;
  const same = net?.added === 0 && net.removed === 0;
  return h(
    "section",
    { class: "card" },
    h("div", { class: "card-bar" }, title, net && lineCounts(net)),
    net && !same
      ? sheetView(body, "net", { diff: true })
      : h("p", { class: "card-note" }, t(same ? "net.same" : "net.unknown")),
  );
}

/** @param {Controller} controller */
export function createFilePane(controller) {
  const bar = h("div", { class: "pane-bar" });
  const content = h("div", { class: "pane-content", tabindex: 0 });
  const changed = { file: changeDetector(), path: changeDetector() };

  /** @param {FileBody} body */
  const history = ({ history: actions, earlier }) =>
    h(
      "section",
      { class: "card history" },
      h("div", { class: "card-bar" }, h("h3", {}, t("file.actions"))),
      earlier > 0 && h("p", { class: "card-note" }, t("file.earlier", { n: earlier })),
      actions.map((action) =>
        h(
          "button",
          { class: "action-row", onclick: () => controller.pick(action.id) },
          h("span", { class: "took" }, hoursAndMinutes(action.time)),
          actionRowContent(action, controller.store),
        ),
      ),
    );

  /** @type {Latest<string>} */
  const latest = new Latest(async (path, signal) => {
    try {
      const body = await loadFile(controller, path, signal);
      const onlyRead = controller.store.files.get(path)?.state === "read";
      fill(content, !onlyRead && netDiff(body, h("h3", {}, t("net"))), history(body));
    } catch (error) {
      if (!signal.aborted)
        fill(
          content,
          errorState(error, () => latest.ask(path)),
        );
    }
  });

  return {
    element: h("div", { class: "pane" }, bar, content),
    paint() {
      const path = currentQuery().get("file") ?? "";
      const { files, session } = controller.store;
      const file = files.get(path);
      if (!changed.file(path, file, diffLayout())) return;
      const urgent = changed.path(path);
      if (urgent) fill(content, loadingState());
      fill(bar, backButton(), file ? fileTitle(file, session?.cwd) : filePath(path), layoutSwitch(controller.changed));
      latest.ask(path, { urgent });
    },
  };
}

/** @param {Controller} controller */
export function createChangesPane(controller) {
  const bar = h("div", { class: "pane-bar" });
  const viewport = h("div", { class: "changes", tabindex: 0 });
  const nothing = emptyState("folder", t("changes.empty"));
  /** @type {WeakMap<FileRow, HTMLElement>} Kept, so that a diff that is scrolled back to has its old height at once. */
  let cards = new WeakMap();
  /** @type {WeakMap<HTMLElement, Latest<FileRow>>} */
  const loaders = new WeakMap();

  /** @param {HTMLElement} holder */
  function loaderFor(holder) {
    /** @type {Latest<FileRow>} */
    const latest = new Latest(async (file) => {
      try {
        const title = h(
          "button",
          { class: "file", title: t("file.history"), onclick: () => setQuery({ file: file.path }) },
          fileTitle(file, controller.store.session?.cwd),
        );
        const kept = cards;
        const card = kept.get(file) ?? netDiff(await loadFile(controller, file.path), title);
        kept.set(file, card);
        fill(holder, card);
      } catch (error) {
        fill(
          holder,
          errorState(error, () => latest.ask(file)),
        );
      }
    });
    return latest;
  }

  /** @type {WindowedList<FileRow>} */
  const list = new WindowedList(viewport, {
    key: (file) => file.path,
    estimate: () => USUAL_DIFF_HEIGHT,
    watch: (file) => [file, cards],
    create() {
      const holder = h("div", { class: "change" }, loadingState());
      loaders.set(holder, loaderFor(holder));
      return holder;
    },
    update: (holder, file) => loaders.get(holder)?.ask(file),
  });
  const changed = { layout: changeDetector(), files: changeDetector() };

  return {
    element: h("div", { class: "pane" }, bar, viewport, nothing),
    paint() {
      const { store } = controller;
      if (changed.layout(diffLayout())) {
        cards = new WeakMap();
        fill(
          bar,
          backButton(),
          h("h2", { class: "pane-title" }, t("changes")),
          layoutSwitch(controller.changed),
          h(
            "a",
            { class: "button", href: pageRoute(controller.id, "changes"), download: "" },
            icon("download"),
            t("changes.download"),
          ),
        );
      }
      if (!changed.files(store, store.versions.files, cards)) return;
      const files = filesInOrder(store).filter((file) => file.state !== "read");
      viewport.hidden = files.length === 0;
      nothing.hidden = files.length > 0;
      list.show(files);
    },
  };
}
