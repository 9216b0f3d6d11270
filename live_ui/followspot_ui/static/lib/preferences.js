// Choices that outlive the page. A browser may forbid storage, and then they last until the tab closes.

/** @type {Map<string, string | null>} Also saves a trip to storage for every text that is drawn. */
const chosen = new Map();

/** @param {string} name */
export function preference(name) {
  try {
    if (!chosen.has(name)) chosen.set(name, localStorage.getItem(`followspot.${name}`));
  } catch {
    chosen.set(name, null);
  }
  return chosen.get(name) ?? null;
}

/**
 * @param {string} name
 * @param {string} value
 */
export function setPreference(name, value) {
  chosen.set(name, value);
  try {
    localStorage.setItem(`followspot.${name}`, value);
  } catch {}
}
