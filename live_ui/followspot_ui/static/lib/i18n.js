import { preference } from "./preferences.js";

/** @typedef {"en" | "ru"} Language */
/** @typedef {string | Partial<Record<Intl.LDMLPluralRule, string>>} Text Plural forms are chosen by the value `n`. */

/**
 * The person's choice, else the first of the browser's languages that the page speaks.
 * @returns {Language}
 */
export function language() {
  const wishes = [preference("language") ?? "", ...(globalThis.navigator?.languages ?? [])];
  return wishes.map((tag) => tag.slice(0, 2)).find((code) => code === "en" || code === "ru") ?? "en";
}

/**
 * A function that makes something once for each language, since `Intl` objects are costly.
 * @template T
 * @param {(language: Language) => T} make
 * @returns {() => T}
 */
export function perLanguage(make) {
  /** @type {Partial<Record<Language, T>>} */
  const made = {};
  return () => (made[language()] ??= make(language()));
}

const plurals = perLanguage((code) => new Intl.PluralRules(code));
const numbers = perLanguage((code) => new Intl.NumberFormat(code));

/**
 * Makes a view's `t(key, values)` from its texts. `{name}` in a text stands for that value.
 * The type checker refuses a key that either language lacks.
 * @template {string} Key
 * @param {{en: Record<Key, Text>, ru: Record<NoInfer<Key>, Text>}} texts
 */
export function translator(texts) {
  return (/** @type {Key} */ key, /** @type {Record<string, string | number>} */ values = {}) => {
    const text = texts[language()][key];
    const form = typeof text === "string" ? text : (text[plurals().select(Number(values.n))] ?? text.other ?? "");
    return form.replace(/\{(\w+)\}/g, (_, name) => {
      const value = values[name];
      return typeof value === "number" ? numbers().format(value) : value;
    });
  };
}
