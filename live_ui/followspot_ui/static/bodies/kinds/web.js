import { agentText, outsideLink } from "../../lib/agent-text.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { callAndResult } from "../parts.js";

/**
 * The call and its result, under a link to the address if it was one.
 * @param {import("../types.js").ActionBody} body
 */
export function web(body) {
  const url = body.row.object ?? "";
  const link =
    /^https?:\/\/[^\s‹…]+$/i.test(url) && outsideLink(url, [icon("external"), h("span", {}, agentText(url))]);
  return [link && h("p", { class: "web-address" }, link), callAndResult(body)];
}
