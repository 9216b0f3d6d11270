// The other sessions that changed a file.

import { agentText } from "../lib/agent-text.js";
import { address, getJson } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateAndTime } from "../lib/format.js";
import { sessionAddress } from "../lib/router.js";
import { sessionName, stateBadge } from "../lib/widgets.js";
import { t } from "./texts.js";

/** @import { SessionRow } from "../lib/rows.js" */

const SHOWN = 10;

/**
 * A card that lists the newest of them. It stays hidden if there are none, or if the server cannot say.
 * @param {string} file
 * @param {string} ownId
 */
export function sessionsThatChanged(file, ownId) {
  const card = h("section", { class: "card file-sessions", hidden: true });

  /** @param {SessionRow} session */
  const link = (session) =>
    h(
      "a",
      { class: "child", href: sessionAddress(session.id, { tab: "files", file }) },
      h("span", { class: "child-name" }, agentText(sessionName(session))),
      session.updated !== null && h("span", { class: "child-size" }, dateAndTime(session.updated)),
      stateBadge(session.state),
    );

  /** @param {{sessions: SessionRow[], next: string | null}} reply */
  function show({ sessions, next }) {
    const others = sessions.filter(({ id }) => id !== ownId);
    const all = next && h("a", { href: address(document.baseURI, { file }).href }, t("file.sessions.all"));
    card.hidden = others.length === 0;
    fill(card, h("div", { class: "card-bar" }, h("h3", {}, t("file.sessions")), all), others.map(link));
  }

  getJson("api/v1/sessions", { file, limit: SHOWN }).then(show, () => {});
  return card;
}
