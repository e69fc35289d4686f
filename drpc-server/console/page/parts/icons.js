import { h } from "../lib/dom.js";

const PATHS = {
  overview: "M3 3h6v7H3zM11 3h6v4h-6zM11 9h6v8h-6zM3 12h6v5H3z",
  functions: "M11 2 4 11h5l-1 7 8-10h-5z",
  calls: "M10 3 2 17h16zM10 8.5v3.5M10 14.5v.01",
  streams: "M2 6c3-3 5 3 8 0s5 3 8 0M2 10.5c3-3 5 3 8 0s5 3 8 0M2 15c3-3 5 3 8 0s5 3 8 0",
  jobs: "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM10 6v4l3 2",
  states: "M3.5 5c0-3.2 13-3.2 13 0s-13 3.2-13 0v10c0 3.2 13 3.2 13 0V5M3.5 10c0 3.2 13 3.2 13 0",
  workers: "M5 5h10v10H5zM8 2v3M12 2v3M8 15v3M12 15v3M2 8h3M2 12h3M15 8h3M15 12h3",
  deploy: "M10 13V3M6 7l4-4 4 4M3 13v4h14v-4",
  theme: "M16.5 12A7 7 0 0 1 8 3.5a7 7 0 1 0 8.5 8.5z",
  leave: "M8 3H3v14h5M8 10h10M14 6l4 4-4 4",
};

export const icon = (name) => h("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, h("path", { d: PATHS[name] }));
