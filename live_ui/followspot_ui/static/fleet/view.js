import { agentText } from "../lib/agent-text.js";
import { getJson } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { sessionAddress } from "../lib/router.js";
import { errorState, lineCounts, loadingState, sessionName, stateBadge } from "../lib/widgets.js";
import { showInTab } from "../shell/tab.js";
import { firstScreen } from "./first-screen.js";
import { t } from "./texts.js";

const REFRESH_MS = 2000;

/** @param {import("../main.js").Stage} stage */
export function fleetView({ root, signal }) {
  async function refresh() {
    try {
      const { sessions } = await getJson("api/v1/sessions", {}, signal);
      if (sessions.length) fill(root, h("div", { class: "fleet" }, h("h1", {}, t("title")), sessions.map(sessionRow)));
      else fill(root, firstScreen((await getJson("api/v1/status", {}, signal)).sources?.roots ?? []));
    } catch (error) {
      fill(root, errorState(error, refresh));
    }
  }
  const timer = setInterval(refresh, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  showInTab(t("title"));
  fill(root, loadingState());
  refresh();
}

/** @param {import("../lib/rows.js").SessionRow} session */
function sessionRow(session) {
  const { counts } = session;
  return h(
    "a",
    { class: "fleet-row", href: sessionAddress(session.id) },
    h("strong", {}, agentText(sessionName(session))),
    counts.red > 0 && h("span", { class: "badge", "data-state": "red" }, t("red", { n: counts.red })),
    t("actions", { n: counts.actions }),
    lineCounts(counts),
    stateBadge(session.state),
  );
}
