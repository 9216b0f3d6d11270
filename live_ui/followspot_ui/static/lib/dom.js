// Building elements. Strings only ever become text nodes, so nothing that an agent wrote can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * A new element. A function is a listener (`onclick`); see `setAttributes` for the rest.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  append(element, children);
  return element;
}

/**
 * Null and undefined remove an attribute. So does false, except from `aria-…`, where it is a value.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
}

const CONTROLS = "a, button, summary";

/** @type {Element | null} The part of a control that the pointer is pressing. */
let pressed = null;
/** @type {Map<Element, Child[]>} */
const postponed = new Map();

/**
 * Replaces an element's children. The control that takes the place of a focused one gets the focus.
 * While one is being pressed this waits, since a browser drops a click whose target was replaced.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  if (element.contains(pressed)) return void postponed.set(element, children);
  postponed.delete(element);
  const focused = document.activeElement;
  const index = focused && element.contains(focused) ? [...element.querySelectorAll(CONTROLS)].indexOf(focused) : -1;
  element.replaceChildren();
  append(element, children);
  const successor = index >= 0 && element.querySelectorAll(CONTROLS)[index];
  if (successor instanceof HTMLElement && successor.className === focused?.className) {
    successor.focus({ preventScroll: true });
  }
}

/** Tells `fill` of presses from now on. */
export function watchPresses() {
  addEventListener("pointerdown", ({ target, button }) => {
    pressed = button === 0 && target instanceof Element && target.closest(CONTROLS) ? target : null;
  });
  for (const type of ["pointerup", "pointercancel", "contextmenu"]) {
    addEventListener(type, () => {
      pressed = null;
      // The click comes after these events, but before a timer.
      setTimeout(() => {
        for (const [element, children] of [...postponed]) fill(element, children);
      });
    });
  }
}

/**
 * @param {Element} element
 * @param {Child} child
 */
function append(element, child) {
  if (Array.isArray(child)) for (const each of child) append(element, each);
  else if (typeof child === "number") element.append(String(child));
  else if (child) element.append(child);
}

/**
 * A function that runs `paint` before the next frame, once however often it is called.
 * @param {() => void} paint
 */
export function oncePerFrame(paint) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      paint();
    });
  };
}

/** A function that says whether its arguments differ from those of its last call, to skip needless painting. */
export function changeDetector() {
  /** @type {unknown[] | undefined} */
  let before;
  return (/** @type {unknown[]} */ ...values) => {
    const same = before?.length === values.length && before.every((value, index) => value === values[index]);
    before = values;
    return !same;
  };
}
