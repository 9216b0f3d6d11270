import { getJson } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "./texts.js";

const INSTALLED = { program: "followspot", options: "" };
const ON_THIS_MACHINE = /^(localhost|127\.0\.0\.1|\[::1\])$/;

/**
 * What a server with no sessions shows: where it looks, and how to send it events.
 * @param {{path: string, exists: boolean}[]} roots
 */
export function firstScreen(roots) {
  const commands = h("div", { class: "first-commands" });
  getJson("page/invocation").then(
    (invocation) => fill(commands, suggestions(ON_THIS_MACHINE.test(location.hostname) ? invocation : INSTALLED)),
    () => fill(commands, suggestions(INSTALLED)),
  );
  const folders = roots.map(({ path, exists }) =>
    h(
      "li",
      { "data-exists": exists },
      icon("folder"),
      h("code", {}, path),
      !exists && h("span", {}, t("empty.missing")),
    ),
  );
  return h(
    "div",
    { class: "first-screen" },
    h("h2", {}, t("empty.title")),
    h("p", {}, t(roots.length ? "empty.watched" : "empty.unwatched")),
    roots.length > 0 && h("ul", {}, folders),
    commands,
  );
}

/** @param {typeof INSTALLED} invocation How the server itself was started. */
function suggestions({ program, options }) {
  const server = document.baseURI.replace(/\/$/, "");
  const event = '{"type":"tool_call","session_id":"hello","call_id":"1","tool":"ls"}';
  const command = (/** @type {string} */ words) => `${program} ${words} ${options}`.trim();
  return [
    h("p", {}, t("empty.send")),
    h("pre", {}, command(`send --follow PATH --to ${server}`)),
    h("p", {}, t("empty.post")),
    h(
      "pre",
      {},
      `curl ${server}/api/v1/events \\\n  -H "Authorization: Bearer $(${command("token")})" \\\n  -d '${event}'`,
    ),
    h("p", {}, t("empty.demo")),
    h("pre", {}, `${program} demo`),
  ];
}
