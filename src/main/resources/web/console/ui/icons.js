import { svg } from "./dom.js";

/** Strokes on a grid of 20 by 20. */
const PATHS = {
  topics: "M3 5h14M3 10h10M3 15h12",
  groups: "M7.5 9a2.5 2.5 0 100-5 2.5 2.5 0 000 5M2.5 16c0-6 10-6 10 0M13 4.2a2.5 2.5 0 010 4.6M15 12q2.5 1 2.5 4",
  schemas: "M7.5 3.5C3 3.5 7.5 10 3 10c4.5 0 0 6.5 4.5 6.5M12.5 3.5c4.5 0 0 6.5 4.5 6.5-4.5 0 0 6.5-4.5 6.5",
  pipes: "M2.5 5.5H7q3 0 3 4.5t3 4.5h4.5M15 12l2.5 2.5L15 17",
  cluster: "M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.1M6 14h.1",
  users: "M10 9.5a3 3 0 100-6 3 3 0 000 6M4 16.5c0-6 12-6 12 0",
  acls: "M4.5 9h11v7.5h-11zM7 9V6.5a3 3 0 016 0V9M10 12v1.5",
  audit: "M4.5 3h11v14h-11zM7.5 7h5M7.5 10h5M7.5 13h3",
  dark: "M16.5 12A7 7 0 018 3.5a7 7 0 108.5 8.5",
  light:
    "M10 13a3 3 0 100-6 3 3 0 000 6M10 2v1.5M10 16.5V18M2 10h1.5M16.5 10H18" +
    "M4.3 4.3l1 1M14.7 14.7l1 1M4.3 15.7l1-1M14.7 5.3l1-1",
  leave: "M8 3.5H4v13h4M8.5 10H17M14 7l3 3-3 3",
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5L5 15",
  pause: "M7 4.5v11M13 4.5v11",
  play: "M6 4l10 6-10 6z",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
