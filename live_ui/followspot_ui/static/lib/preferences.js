// Choices that outlive the page. A browser may forbid storage, and then they last until the tab closes.

/** @type {Map<string, string>} */
const chosen = new Map();

/** @param {string} name */
export function preference(name) {
  try {
    return chosen.get(name) ?? localStorage.getItem(`followspot.${name}`);
  } catch {
    return null;
  }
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
