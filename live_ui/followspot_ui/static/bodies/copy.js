import { request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { downloadAddress } from "./sheet.js";
import { t } from "./texts.js";

const CONFIRMATION_MS = 1500;

/**
 * Copies a sheet's whole text, however little of it is on show.
 * @param {import("./types.js").Body} body
 * @param {string} name
 * @param {string} [label]
 */
export const copyButton = (body, name, label = t("copy")) =>
  copier(label, () => wholeText(downloadAddress(body, name)));

/**
 * A button that copies a text, and says whether it could.
 * @param {string} label
 * @param {() => Promise<string>} text
 */
export function copier(label, text) {
  const button = h("button", { class: "button quiet copy", "aria-live": "polite", onclick: copy });
  const rest = () => fill(button, icon("copy"), h("span", { class: "label" }, label));
  async function copy() {
    const copied = await toClipboard(text()).catch(() => false);
    fill(button, icon(copied ? "check" : "warning"), t(copied ? "copy.done" : "copy.failed"));
    setTimeout(rest, CONFIRMATION_MS);
  }
  rest();
  return button;
}

/** @param {string} url `Response.text` would drop a byte order mark. */
async function wholeText(url) {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(await (await request(url)).arrayBuffer());
}

/** @param {Promise<string>} coming Safari allows a write only during the click, so it gets the promise. */
async function toClipboard(coming) {
  if (navigator.clipboard) {
    const blob = coming.then((text) => new Blob([text], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    return true;
  }
  // Over plain HTTP, as from a phone on the local network, there is only the old way.
  const text = await coming;
  const supply = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return copied;
}
