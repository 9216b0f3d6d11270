// Notes when each marker is first on the screen. An IntersectionObserver reports after the frame in which
// it found its element in the viewport, so text that is hidden or scrolled away does not count.

const MARKERS = /(?:CALL|OUTPUT)\d+X/g;
window.painted = {};

const inView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    inView.unobserve(target);
    for (const marker of target.textContent.match(MARKERS) ?? []) window.painted[marker] ??= Date.now() / 1000;
  }
});

function watch(node) {
  if (!node.textContent?.match(MARKERS)?.some((marker) => !(marker in window.painted))) return;
  if (node.nodeType !== Node.TEXT_NODE) node.childNodes.forEach(watch);
  else if (node.parentElement) inView.observe(node.parentElement);
}

new MutationObserver((changes) => {
  for (const { type, target, addedNodes } of changes) (type === "childList" ? addedNodes : [target]).forEach(watch);
}).observe(document, { childList: true, subtree: true, characterData: true });
