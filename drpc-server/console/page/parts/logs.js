// The end of a deployment's log.
import { stream } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clipped, clock } from "../lib/format.js";
import { card } from "./blocks.js";
import { empty } from "./notices.js";

const TAIL = 1000;

const row = ({ time, source, text }) =>
  h("div.entry", h("time", { title: time }, clock(time)), h("span.source", source), h("span.text", clipped(text)));

export function logs(screen, name) {
  let wanted = "";

  function oninput({ target }) {
    wanted = target.value.toLowerCase();
    screen.redraw();
  }

  return {
    load: async () => (await stream("Admin.Logs", [{ name, tail: TAIL }])).flatMap((reply) => reply.lines),
    draw(lines) {
      const found = lines.filter(({ source, text }) => `${source} ${text}`.toLowerCase().includes(wanted));
      return card("Log", h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the log", oninput }),
        found.length > 0
          ? h("div.log", { tabindex: 0 }, h("div", found.map(row)))
          : empty(wanted ? `None of the last ${lines.length} lines matches` : "The log is empty"));
    },
  };
}
