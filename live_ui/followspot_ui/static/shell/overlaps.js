// A warning for each file that two working sessions have both changed, since one may undo the other's work.

import { agentText, filePath } from "../lib/agent-text.js";
import { getJson } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { translator } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { sessionAddress } from "../lib/router.js";
import { sessionName } from "../lib/widgets.js";

/** @typedef {{path: string, sessions: import("../lib/rows.js").SessionRow[]}} Overlap */

const POLL_MS = 10_000;
const SESSIONS_NAMED = 4;

const t = translator({
  en: {
    title: {
      one: "Sessions at work have changed the same file",
      other: "Sessions at work have changed the same files",
    },
  },
  ru: { title: "Работающие сессии меняют одни и те же файлы" },
});

/**
 * @param {AbortSignal} signal
 * @param {string} [session] Only this session's overlaps, with the other sessions named.
 */
export function overlapWarning(signal, session) {
  const title = h("summary");
  const list = h("ul");
  const element = h("details", { class: "overlaps", hidden: true }, title, list);
  const changed = changeDetector();

  /** @param {Overlap} overlap */
  function line({ path, sessions }) {
    const others = sessions.filter(({ id }) => id !== session).slice(0, SESSIONS_NAMED);
    const links = others.map((other) =>
      h("a", { href: sessionAddress(other.id, { tab: "files", file: path }) }, agentText(sessionName(other))),
    );
    return h("li", {}, filePath(path, sessions[0].cwd), links);
  }

  async function load() {
    const reply = document.hidden ? null : await getJson("page/overlaps", { session }, signal).catch(() => null);
    if (!reply) return;
    /** @type {Overlap[]} */
    const overlaps = reply.overlaps;
    if (!changed(JSON.stringify(overlaps.map(({ path, sessions }) => [path, sessions.map(({ id }) => id).sort()]))))
      return;
    element.hidden = overlaps.length === 0;
    fill(title, icon("warning"), `${t("title", { n: overlaps.length })} (${overlaps.length})`);
    fill(list, overlaps.map(line));
  }

  const timer = setInterval(load, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  load();
  return element;
}
