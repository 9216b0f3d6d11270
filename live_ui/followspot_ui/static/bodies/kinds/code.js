import { card, result, sheetOrNote } from "../parts.js";
import { t } from "../texts.js";

/**
 * The model's code with line numbers, and what it gave.
 * @param {import("../types.js").ActionBody} body
 */
export const code = (body) => [card(t("code"), sheetOrNote(body, "code")), result(body)];
