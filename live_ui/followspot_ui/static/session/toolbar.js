// Above the feed: the filters, the way from red to red, and Follow.

import { changeDetector, fill, h, setAttributes } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { actionOf, KINDS } from "../lib/marks.js";
import { setQuery } from "../lib/router.js";
import { iconButton } from "../lib/widgets.js";
import { t as common } from "../texts/common.js";
import { t } from "./texts.js";

const TYPING_PAUSE_MS = 150;

/**
 * @param {import("./controller.js").Controller} controller
 * @param {AbortSignal} signal
 */
export function createToolbar(controller, signal) {
  let typing = 0;
  let typed = "";
  signal.addEventListener("abort", () => clearTimeout(typing));
  const text = h("input", {
    type: "search",
    placeholder: t("filter.text"),
    "aria-label": t("filter.text"),
    spellcheck: "false",
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => {
        typed = text.value;
        setQuery({ q: typed }, { replace: controller.filter.text !== "" });
      }, TYPING_PAUSE_MS);
    },
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => (key === "Escape" || key === "Enter") && text.blur(),
  });
  const kind = h("select", {
    class: "button",
    "aria-label": t("filter.kind"),
    onchange() {
      const only = controller.filter.only === "risky" ? null : controller.filter.only;
      setQuery(kind.value === "risky" ? { kind: null, only: "risky" } : { kind: kind.value, only });
    },
  });
  const red = h(
    "button",
    {
      class: "button only-red",
      "aria-label": t("filter.red"),
      title: t("filter.red.hint"),
      onclick: () => toggleRed(controller),
    },
    icon("warning"),
    h("span", {}, t("filter.red")),
  );
  const failing = h(
    "button",
    {
      class: "button only-red",
      "aria-label": common("verdict.failing"),
      title: t("filter.failing.hint"),
      onclick: () => setQuery({ only: controller.filter.only === "failing" ? null : "failing", red: null }),
    },
    icon("failing"),
    h("span", {}, common("verdict.failing")),
  );
  const jumps = [
    iconButton("up", t("red.previous"), { class: "button", onclick: () => controller.step(-1, { red: true }) }),
    iconButton("down", t("red.next"), { class: "button", onclick: () => controller.step(1, { red: true }) }),
  ];
  const follow = h(
    "button",
    { class: "button follow", title: t("follow.hint"), onclick: () => controller.toggleFollow() },
    icon("follow"),
    h("span", { class: "label" }, t("follow")),
  );
  const changed = { marks: changeDetector(), kinds: changeDetector(), text: changeDetector() };

  function paintKinds() {
    const present = new Set([...controller.store.seenMarks].map((mark) => actionOf(mark)?.kind));
    const chosen = controller.filter.kind;
    const kinds = KINDS.filter((name) => present.has(name) || name === chosen);
    if (changed.kinds(...kinds)) {
      const options = kinds.map((name) => h("option", { value: name }, common(`kind.${name}`)));
      const risky = h("option", { value: "risky" }, t("filter.risky"));
      fill(kind, h("option", { value: "" }, t("filter.allKinds")), options, risky);
    }
    const value = controller.filter.only === "risky" ? "risky" : (chosen ?? "");
    if (kind.value !== value) kind.value = value;
    setAttributes(kind, { "data-chosen": value !== "" });
  }

  return {
    element: h(
      "div",
      { class: "toolbar" },
      h("label", { class: "field" }, icon("search"), text),
      kind,
      h("div", { class: "joined" }, failing, red, jumps),
      follow,
    ),
    focusText: () => text.focus(),
    paint() {
      const { store, filter } = controller;
      if (changed.marks(store, store.seenMarks.size, filter)) paintKinds();
      // The address trails the typing, so only a change that came from elsewhere is written back.
      if (changed.text(filter.text) && filter.text !== typed) text.value = typed = filter.text;
      setAttributes(red, { "aria-pressed": filter.red });
      setAttributes(failing, { "aria-pressed": filter.only === "failing" });
      setAttributes(follow, { "aria-pressed": controller.follow.active });
      for (const jump of jumps) jump.disabled = !store.session?.counts.red && !store.troubleIn(store.subagents).red;
    },
  };
}

/** @param {import("./controller.js").Controller} controller */
export function toggleRed({ filter }) {
  setQuery({ red: filter.red ? null : 1, only: filter.only === "failing" ? null : filter.only });
}
