import { agentText } from "../lib/agent-text.js";
import { address, path, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { explain, sessionName } from "../lib/widgets.js";
import { t } from "./texts.js";

/** @param {import("../lib/rows.js").SessionRow} session */
export function confirmDeletion(session) {
  const failure = h("p", { class: "confirm-failure", role: "alert" });
  const confirm = h("button", { class: "button primary", onclick: remove }, t("delete.confirm"));
  const dialog = h(
    "dialog",
    { class: "confirm", "aria-label": t("delete.title"), closedby: "any", onclose: () => dialog.remove() },
    h("h2", {}, t("delete.question")),
    h("p", { class: "confirm-subject" }, agentText(sessionName(session))),
    h("p", {}, t("delete.effect")),
    failure,
    h(
      "div",
      {},
      h("button", { class: "button", autofocus: true, onclick: () => dialog.close() }, t("delete.cancel")),
      confirm,
    ),
  );

  async function remove() {
    confirm.disabled = true;
    try {
      await request(address(path`api/v1/sessions/${session.id}`), { method: "DELETE" });
      dialog.close();
    } catch (error) {
      fill(failure, explain(error));
      confirm.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
