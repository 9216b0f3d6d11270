// "Call and result as they are": the two texts unparsed, fetched when asked for.

import { getJson } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { errorState, loadingState } from "../lib/widgets.js";
import { copyButton } from "./copy.js";
import { card, note, sheetOrNote } from "./parts.js";
import { t } from "./texts.js";

/**
 * @param {URL} source
 * @param {boolean} open
 */
export function rawView(source, open) {
  const content = h("div", { class: "cards" });
  async function load() {
    fill(content, loadingState());
    try {
      const body = { source, ...(await getJson(source)) };
      const part = (/** @type {"call" | "result"} */ name) =>
        body.sheets[name]
          ? card([h("h3", {}, t(`raw.${name}`)), copyButton(body, name)], sheetOrNote(body, name))
          : card(t(`raw.${name}`), note(t(name === "call" ? "empty" : "noResult")));
      fill(content, part("call"), part("result"));
    } catch (error) {
      fill(content, errorState(error, load));
    }
  }
  const details = h(
    "details",
    { class: "raw", open, ontoggle: () => details.open && load() },
    h("summary", {}, icon("right"), t("raw")),
    content,
  );
  return details;
}
