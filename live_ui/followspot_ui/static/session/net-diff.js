// A file's first version in the session against its last, or else its edits in order.

import { diffLayout } from "../bodies/diff.js";
import { card, note } from "../bodies/parts.js";
import { sheetView } from "../bodies/sheet.js";
import { address, getJson } from "../lib/api.js";
import { lineCounts } from "../lib/widgets.js";
import { pageRoute } from "./loader.js";
import { t } from "./texts.js";

/** @import { FileBody } from "../bodies/types.js" */

/**
 * @param {import("./controller.js").Controller} controller
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<FileBody>}
 */
export async function loadFile(controller, path, signal) {
  const source = address(pageRoute(controller.id, "file"), { path, layout: diffLayout() });
  return { source, ...(await getJson(source, {}, signal)) };
}

/**
 * @param {FileBody} body
 * @param {import("../lib/dom.js").Child} title
 */
export function netDiff(body, title) {
  const { net } = body;
  const same = net?.added === 0 && net.removed === 0;
  return card(
    [title, net && lineCounts(net)],
    (same || !net) && note(t(same ? "net.same" : "net.unknown")),
    !same && body.sheets.net && sheetView(body, "net", { diff: true }),
  );
}
