import { h } from "../../lib/dom.js";
import { reply } from "../parts.js";
import { proseOf } from "../prose.js";
import { t } from "../texts.js";

/**
 * The plan, as the person approving it saw it.
 * @param {import("../types.js").ActionBody} body
 */
export const plan = (body) => [h("section", { class: "card plan" }, proseOf(body)), reply(body, t("reply"))];
