// Showing what an agent wrote.

import { t } from "../texts/common.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

const MASK = /(‹masked(?::[^›\n]{1,40})?›)/;
/** Control characters, and those that reorder the text around them. Either could disguise a command. */
const UNSEEN = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const ESCAPES = /\p{Cc}\[[0-?]*[@-~]/gu;
const CONTROL_PICTURES = 0x2400;

/** @param {string} text For places that hold no elements: titles, options, notifications. */
export const visible = (text) => text.replaceAll("\r\n", "\n").replace(UNSEEN, pictureOf);

/** @param {string} error Its colours are left out. */
export const errorText = (error) => agentText(error.replace(ESCAPES, ""));

/**
 * Text with its masked secrets as chips, and its control characters made visible.
 * @param {string} text
 * @returns {import("./dom.js").Child}
 */
export function agentText(text) {
  return visible(text)
    .split(MASK)
    .map((piece, index) => (index % 2 ? maskChip(piece) : piece));
}

/** @param {string} character */
function pictureOf(character) {
  const code = character.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : `<U+${code.toString(16).toUpperCase()}>`;
}

/** @param {string} mask */
function maskChip(mask) {
  const kind = mask.slice("‹masked:".length, -1);
  return h("span", { class: "masked", title: t("masked.hint") }, icon("lock"), kind || t("masked"));
}

/**
 * A path that gives up its folders before its file name when it does not fit.
 * @param {string} path
 * @param {string | null} [folder] Paths under it are shown relative to it.
 */
export function filePath(path, folder) {
  const base = folder?.replaceAll("\\", "/").replace(/\/?$/, "/") ?? "/";
  const inside = base !== "/" && path.length > base.length && path.replaceAll("\\", "/").startsWith(base);
  const shown = inside ? path.slice(base.length) : path;
  const cut = Math.max(shown.lastIndexOf("/", shown.length - 2), shown.lastIndexOf("\\", shown.length - 2));
  return h(
    "span",
    { class: "path", title: path },
    cut > 0 && h("span", { class: "path-folders" }, agentText(shown.slice(0, cut))),
    h("span", { class: "path-name" }, agentText(shown.slice(Math.max(cut, 0)))),
  );
}

/**
 * A link out of the page. Anything but an http(s) address stays text.
 * @param {string} url
 * @param {import("./dom.js").Child} label
 */
export function outsideLink(url, label) {
  if (!/^https?:\/\//i.test(url)) return h("span", {}, label);
  return h("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, label);
}
