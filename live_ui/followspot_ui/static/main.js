// Shows the view that the address names, under the header.

import { askView } from "./ask/view.js";
import { runNotifications } from "./fleet/notifications.js";
import { fleetView } from "./fleet/view.js";
import { runStopwatches } from "./lib/clock.js";
import { fill, h, watchPresses } from "./lib/dom.js";
import { language } from "./lib/i18n.js";
import { preference } from "./lib/preferences.js";
import { currentPath, onNavigate, startRouter } from "./lib/router.js";
import { pollServerStatus } from "./lib/server-status.js";
import { sessionView } from "./session/view.js";
import { createHeader } from "./shell/header.js";
import { listenToKeys } from "./shell/keys.js";
import { usageView } from "./usage/view.js";

/**
 * What a view is given. It is made anew for another path or language; a new query it must notice itself.
 * @typedef {object} Stage
 * @property {HTMLElement} root Empty, and as high as the window has room for.
 * @property {ReturnType<typeof createHeader>} header
 * @property {AbortSignal} signal Aborts when the view is left.
 * @property {Record<string, any>} kept What a view puts here, it finds again after a change of language.
 *   The fleet also finds it after a visit to a session.
 */

const keptByFleet = {};
let shown = { path: "", life: new AbortController(), kept: {} };

function showView() {
  shown.life.abort();
  const path = currentPath();
  shown = { path, life: new AbortController(), kept: path === shown.path ? shown.kept : {} };
  const { signal } = shown.life;
  const stage = { root: h("main"), header: createHeader(showView, signal), signal, kept: shown.kept };
  document.documentElement.lang = language();
  fill(document.body, stage.header.element, stage.root);
  const session = /^sessions\/(.+)/.exec(path);
  if (session) sessionView(stage, decoded(session[1]));
  else if (path === "usage") usageView(stage);
  else if (path === "ask") askView(stage);
  else fleetView({ ...stage, kept: keptByFleet });
}

/** @param {string} segment A typed address may hold a bare "%". */
function decoded(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

document.documentElement.dataset.theme = preference("theme") ?? "";
startRouter();
listenToKeys();
watchPresses();
runStopwatches();
onNavigate(() => currentPath() !== shown.path && showView());
showView();
pollServerStatus();
runNotifications();
