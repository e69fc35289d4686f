// The top entries of one state. Finding them reads all of it, so that is not repeated.
import { rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { card, heading, link, segments } from "../parts/blocks.js";
import { empty } from "../parts/notices.js";
import { rowsTable } from "../parts/rows.js";

export function stateView(screen, deployment, name) {
  const title = `${deployment}.${name}`;
  const request = { state: { deployment, name }, ascending: false, limit: 100, containing: "" };

  function change(fields) {
    Object.assign(request, fields);
    screen.reload();
  }

  function onsubmit(event) {
    event.preventDefault();
    change({ containing: event.target.elements.containing.value });
  }

  function draw({ rows = { fields: [], rows: [] }, entries, by }) {
    const sorter = (field) =>
      h("button.sorter", {
        class: field === by && (request.ascending ? "ascending" : "descending"),
        onclick: () => change({ by: field, ascending: field === by && !request.ascending }),
      }, field);
    const search = h("form.actions", { onsubmit },
      h("input", { type: "search", name: "containing", placeholder: "Keys that contain", "aria-label": "Keys that contain" }),
      h("button", "Refresh"));
    return [
      heading({ above: link("States", "states"), title, actions: search }),
      card("Top entries",
        [`${count(rows.rows.length)} of ${counted(entries, "entry", "entries")}`,
          segments([20, 100, 1000], request.limit, (limit) => change({ limit }))],
        rowsTable(rows, empty(request.containing ? "No key contains that" : "The state is empty"),
          { heading: sorter, ranked: by })),
    ];
  }

  return { title, costly: true, load: () => rpc("Console.TopEntries", request, screen.signal), draw };
}
