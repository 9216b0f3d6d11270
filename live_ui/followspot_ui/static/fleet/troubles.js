// One failure can fire several rules. The page shows their alerts as one trouble.

/** @import { Alert } from "./frames.js" */

/**
 * @typedef {object} Trouble
 * @property {string} id Its first alert's, so that it stays the same as graver ones join.
 * @property {Alert} lead The alert that says most.
 * @property {Alert[]} alerts All of them, the lead first.
 */

/** @type {Alert["rule"][]} The rules about failed commands, from the one that says most. */
const FAILURE_RULES = ["verdict", "failure_loop", "ended_red", "red_exit"];

/**
 * Alerts are one trouble if they are in the same state and name the same action.
 * @param {Iterable<Alert>} alerts
 */
export function troublesOf(alerts) {
  /** @type {Map<string, Alert[]>} */
  const byAction = new Map();
  /** @type {Set<Alert[]>} */
  const groups = new Set();
  /** @param {Alert} alert */
  const rank = ({ rule }) => FAILURE_RULES.indexOf(rule);
  for (const alert of [...alerts].sort((a, b) => rank(a) - rank(b) || b.time - a.time)) {
    const names = rank(alert) < 0 ? [] : namesOf(alert);
    const group = names.map((name) => byAction.get(name)).find(Boolean) ?? [];
    group.push(alert);
    groups.add(group);
    for (const name of names) byAction.set(name, group);
  }
  return [...groups].map((group) => {
    const first = group.reduce((a, b) => (b.time <= a.time ? b : a));
    return { id: first.id, lead: group[0], alerts: group };
  });
}

/** @param {Alert} alert */
function namesOf(alert) {
  const left = alert.still_red.map(({ id }) => ({ session_id: alert.session_id, action_id: id }));
  const actions = [alert, ...alert.standing, ...left].filter(({ action_id }) => action_id !== null);
  return actions.map(({ session_id, action_id }) => JSON.stringify([alert.state, session_id, action_id]));
}
