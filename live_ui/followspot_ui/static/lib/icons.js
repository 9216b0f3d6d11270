// Line icons on a 16 by 16 grid, each one path. Every kind of action has one under its own name.

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
const PAGE = "M9.25 1.75h-5.5v12.5h8.5v-9.5z";

const PATHS = {
  terminal: "M3 4.25 6.75 8 3 11.75M8.5 12H13",
  read: `${PAGE}M6 8h4M6 11h4`,
  edit: "M10.75 2.5l2.75 2.75-7.75 7.75-3.5.75.75-3.5zM9.25 4.25l2.5 2.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3.25 3.25",
  code: "M5.25 4.5 1.75 8l3.5 3.5M10.75 4.5l3.5 3.5-3.5 3.5",
  knowledge: "M6 11.25c0-1.5-2.25-2-2.25-5.25a4.25 4.25 0 0 1 8.5 0c0 3.25-2.25 3.75-2.25 5.25zM6.5 14h3",
  handbook:
    "M8 4.25C6.5 3 4.25 2.75 1.75 3v9.5c2.5-.25 4.75 0 6.25 1.25c1.5-1.25 3.75-1.5 6.25-1.25V3C11.75 2.75 9.5 3 8 4.25v9.5",
  question: `${RING}M6.25 6.25a1.8 1.8 0 1 1 2.6 1.7C8.3 8.25 8 8.5 8 9.1M8 11.4v.1`,
  web: `${RING}M2 8h12M8 1.75c-3.5 3.5-3.5 9 0 12.5c3.5-3.5 3.5-9 0-12.5`,
  subtask: "M3.5 2.25v5.5a3 3 0 0 0 3 3h6.5M10.25 7.75l3 3-3 3",
  skill: "M8 1.75C8.5 5.5 10.5 7.5 14.25 8C10.5 8.5 8.5 10.5 8 14.25C7.5 10.5 5.5 8.5 1.75 8C5.5 7.5 7.5 5.5 8 1.75z",
  plan: "M1.75 4 6 2.5l4 1.5 4.25-1.5V12L10 13.5 6 12l-4.25 1.5zM6 2.5V12M10 4v9.5",
  todo: "M2 4.5 3.5 6 6 3M2 11l1.5 1.5L6 9.5M9 4.75h5M9 11.25h5",
  workflow: "M2 2h4.5v4.5H2zM9.5 9.5H14V14H9.5zM4.25 6.5v3.25a2 2 0 0 0 2 2H9.5",
  automation: "M9 1.75 3.25 9H7.5L7 14.25 12.75 7H8.5z",
  tool: "M5.75 1.75V5M10.25 1.75V5M3.75 5h8.5v2.5a4.25 4.25 0 0 1-8.5 0zM8 11.75v2.5",

  created: `${PAGE}M8 7v4M6 9h4`,
  deleted: `${PAGE}M6 9h4`,
  folder: "M1.75 3.25h4.5L7.75 5h6.5v7.75H1.75z",
  branch: "M4.5 2v8.5a1.75 1.75 0 1 0 .01 0M11.5 5.75a1.75 1.75 0 1 0-.01 0c0 3.5-7 2-7 4.75",
  flag: "M3.75 14V2.25M3.75 3h8.75l-2 3 2 3H3.75",
  passing: `${RING}M5.25 8.25l2 2 3.5-4`,
  failing: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  unchecked: `${RING}M8 4.75v3.75M8 11.1v.1`,
  none: `${RING}M5.5 8h5`,
  check: "M3.25 8.5l3 3 6.5-7",
  cross: "M4 4l8 8M12 4l-8 8",
  dash: "M4.5 8h7",
  ring: RING,
  spinner: "M8 2.25A5.75 5.75 0 1 1 2.25 8",
  warning: "M8 2.25l6.25 11H1.75zM8 6.5v3M8 11.4v.1",
  pause: "M5.75 3.5v9M10.25 3.5v9",
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  bell: "M2.75 11.5c1-1 1.25-2.25 1.25-5a4 4 0 0 1 8 0c0 2.75.25 4 1.25 5zM6.75 14h2.5",
  dot: "M8 5a3 3 0 1 0 0 6a3 3 0 0 0 0-6",
  stop: "M4.5 4.5h7v7h-7z",
  trash: "M2.75 4.25h10.5M6 4.25v-2h4v2M4 4.25l.6 9.5h6.8l.6-9.5",
  eye: "M1.5 8C4.5 2.5 11.5 2.5 14.5 8C11.5 13.5 4.5 13.5 1.5 8zM8 6.5a1.5 1.5 0 1 0 0 3a1.5 1.5 0 0 0 0-3",
  mute: "M2 6h2.5L8 3v10l-3.5-3H2zM11 6.25l3.5 3.5M14.5 6.25 11 9.75",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  left: "M10 4 6 8l4 4",
  right: "M6 4l4 4-4 4",
  follow: "M8 3.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5M8 1.25v3.5M8 11.25v3.5M1.25 8h3.5M11.25 8h3.5",
  filter: "M2.25 4h11.5M4.5 8h7M6.75 12h2.5",
  copy: "M5.75 5.75h8v8h-8zM10.25 3.5V2.25h-8v8H3.5",
  download: "M8 2.25v7.5M5 7l3 3 3-3M2.5 11v2.5h11V11",
  external: "M7 3.25H2.75v10h10V9M9.5 2.25h4.25V6.5M13.5 2.5 7.75 8.25",
  unfold: "M5 5.5l3-3 3 3M5 10.5l3 3 3-3",
  history: "M2.25 8a5.75 5.75 0 1 0 1.9-4.25L2.25 5.5M2.25 2.5v3h3M8 5.25V8l2 1.25",
  lock: "M3.75 7.25h8.5v6.5h-8.5zM5.5 7.25V5a2.5 2.5 0 0 1 5 0v2.25",
  theme: `${RING}v12.5M8 5l3-2M8 8.5l5.25-3.5M8 12l6-4`,
  keyboard: "M1.75 4h12.5v8H1.75zM4.5 6.75h.1M6.8 6.75h.1M9.1 6.75h.1M11.4 6.75h.1M5.5 9.5h5",
};

/** @typedef {keyof typeof PATHS} IconName */

const SVG = "http://www.w3.org/2000/svg";

/**
 * An icon is decoration: whatever holds it must also say the same in words.
 * @param {IconName} name
 */
export function icon(name) {
  const drawing = document.createElementNS(SVG, "svg");
  drawing.setAttribute("class", `icon icon-${name}`);
  drawing.setAttribute("viewBox", "0 0 16 16");
  drawing.setAttribute("aria-hidden", "true");
  drawing.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return drawing;
}
