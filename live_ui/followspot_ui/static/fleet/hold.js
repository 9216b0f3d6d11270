const RESTING_POINTER_MS = 30_000;
const LIFTED_FINGER_MS = 3000;

/**
 * Says when a person is working in a list, so that its rows must stay where they are.
 * A pointer that was left lying on it does not count for ever, or what needs a person would never rise.
 * @param {HTMLElement} list
 * @param {(held: boolean) => void} onChange
 * @param {AbortSignal} signal
 */
export function watchHold(list, onChange, signal) {
  let held = false;
  let timer = 0;

  /** @param {number} ms 0 lets go at once. */
  function holdFor(ms) {
    clearTimeout(timer);
    if (ms) timer = setTimeout(holdFor, ms, 0);
    if (held === ms > 0) return;
    held = ms > 0;
    onChange(held);
  }

  /** @type {(type: string, listener: (event: any) => unknown) => void} */
  const on = (type, listener) => list.addEventListener(type, listener, { passive: true, signal });
  for (const type of ["pointerenter", "pointermove", "wheel"]) on(type, () => holdFor(RESTING_POINTER_MS));
  on("pointerleave", ({ pointerType }) => holdFor(pointerType === "touch" ? LIFTED_FINGER_MS : 0));
  on("touchmove", () => holdFor(LIFTED_FINGER_MS));
  on("focusin", ({ target }) => target.matches(":focus-visible") && holdFor(RESTING_POINTER_MS));
  on("focusout", ({ relatedTarget }) => list.contains(relatedTarget) || list.matches(":hover") || holdFor(0));
  signal.addEventListener("abort", () => clearTimeout(timer));
}
