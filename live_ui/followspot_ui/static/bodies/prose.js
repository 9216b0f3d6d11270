// Markdown, from the tree that the server made of it.

import { agentText, outsideLink } from "../lib/agent-text.js";
import { h } from "../lib/dom.js";
import { sheetView, spansView } from "./sheet.js";

/** @import { Body, Prose } from "./types.js" */

const TAGS = /** @type {const} */ ([
  "p",
  "ul",
  "ol",
  "li",
  "blockquote",
  "pre",
  "code",
  "strong",
  "em",
  "s",
  "br",
  "hr",
  "table",
  "thead",
  "tbody",
  "tr",
  "th",
  "td",
]);

/** @typedef {(text: string) => import("../lib/dom.js").Child} TextView */

/**
 * @param {Prose} prose
 * @param {TextView} [textView]
 */
export const proseView = (prose, textView = agentText) =>
  h(
    "div",
    { class: "prose" },
    prose.map((node) => nodeView(node, textView)),
  );

/**
 * A body's prose, which comes as a sheet when it is very long.
 * @param {Body} body
 */
export const proseOf = (body) => (body.prose ? proseView(body.prose) : sheetView(body, "prose"));

/**
 * @param {Prose[number]} node
 * @param {TextView} textView
 * @returns {import("../lib/dom.js").Child}
 */
function nodeView(node, textView) {
  if (typeof node === "string") return textView(node);
  if (node.style) return spansView([[String(node.children), node.style]]);
  const children = node.children?.map((child) => nodeView(child, textView));
  if (node.tag === "a") return outsideLink(node.href ?? "", children);
  // An agent's headings are no part of the page's outline.
  if (/^h\d$/.test(node.tag)) return h("p", { class: `heading ${node.tag}` }, children);
  return h(TAGS.find((tag) => tag === node.tag) ?? "span", { start: node.start }, children);
}
