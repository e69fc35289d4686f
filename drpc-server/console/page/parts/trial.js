// The form that calls a function, and shows its reply.
import { rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, duration } from "../lib/format.js";
import { card } from "./blocks.js";
import { textArea } from "./fields.js";
import { empty, problem } from "./notices.js";
import { rowsTable } from "./rows.js";

function summary({ rows, total_rows: total, seconds }) {
  const cut = rows && rows.rows.length < total ? `the first ${count(rows.rows.length)} of ` : "";
  return `${rows ? `${cut}${counted(total, "row")} in` : "failed after"} ${duration(seconds)}`;
}

function outcome(reply) {
  if (reply.rows) return rowsTable(reply.rows, empty("The reply has no rows"));
  return problem(reply.code && h("strong", reply.code, " "), reply.cause);
}

function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
}

export function trial(screen, name) {
  let running = null;
  let reply = null;

  async function onsubmit(event) {
    event.preventDefault();
    if (running) return;
    running = new AbortController();
    screen.redraw();
    const signal = AbortSignal.any([running.signal, screen.signal]);
    const request = { function: name, args: event.target.elements.args.value };
    reply = await rpc("Console.Try", request, signal).catch((error) => (signal.aborted ? null : { cause: error.message }));
    running = null;
    screen.redraw();
    screen.reload();
  }

  return {
    // The plan of the last call that was made here, if it has one.
    plan: () => (reply?.plan?.steps.length ? reply.plan : null),
    draw: () =>
      card("Try it", reply?.seconds !== undefined && summary(reply),
        h("form.trial", { onsubmit },
          textArea("args", { rows: 3, "aria-label": "Argument", placeholder: "The argument", onkeydown: submitOnControlEnter }),
          h("div.actions",
            h("span.faint", "A real call, made as the admin."),
            running && h("button", { type: "button", onclick: () => running.abort() }, "Stop"),
            h("button.primary", { disabled: running !== null, title: "Ctrl+Enter" }, "Call"))),
        reply && outcome(reply)),
  };
}
