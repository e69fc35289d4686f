// The jobs that can be started, and the history of their runs.
import { rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { addressOf, count, counted, sum } from "../lib/format.js";
import { argumentChips, badge, card, cause, heading, link, none, progress, when } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { pairsField, readPairs } from "../parts/fields.js";
import { empty } from "../parts/notices.js";
import { runActions, runShare, runTime } from "../parts/runs.js";
import { table } from "../parts/table.js";

const PAGE = 50;

const askToStart = (job) =>
  ask({
    title: `Start ${job}`,
    verb: "Start",
    body: () => [
      pairsField("Arguments", "arguments", "over the deployment’s"),
      h("label.check", h("input", { type: "checkbox", name: "again" }),
        "Start afresh, even if a run with these arguments could resume or has filled a state"),
    ],
    async change(form) {
      const run = await rpc("Jobs.Start", { job, arguments: readPairs(form, "arguments"), again: form.has("again") });
      location.hash = addressOf("jobs", run.name);
      return `Started ${run.name}`;
    },
  });

const runLink = (run) => link(run.name, "jobs", run.name);

const RUN_COLUMNS = [
  ["Run", runLink],
  ["State", (run) => [badge(run.state), cause(run.cause)], "wide"],
  ["Progress", (run) => progress(runShare(run), run.state)],
  ["Arguments", (run) => argumentChips(run.arguments), "wide"],
  ["Started", (run) => when(run.started_at)],
  ["Time", runTime, "number"],
  ["Rows read", (run) => count(sum(run.steps, (step) => step.read)), "number"],
  ["", (run) => h("div.actions", runActions(run))],
];

function jobTable(jobs, newestFirst) {
  const withRuns = jobs.map((job) => ({ job, runs: newestFirst.filter((run) => run.job === job) }));
  return table([
    ["Job", ({ job }) => h("strong", job)],
    ["Last run", ({ runs: [last] }) => (last ? badge(last.state) : none())],
    ["Started", ({ runs: [last] }) => when(last?.started_at), "wide"],
    ["Runs", ({ runs }) => count(runs.length), "number"],
    ["", ({ job }) => h("button", { onclick: () => askToStart(job) }, "Start"), "number"],
  ], withRuns, empty("No jobs", "They are declared under ", h("code", "jobs"), " in a topology file."));
}

export function jobsView(screen) {
  let most = PAGE;

  function showMore() {
    most += PAGE;
    screen.redraw();
  }

  function draw({ jobs, runs }) {
    const newestFirst = runs.toReversed().sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));
    const unfinished = (run) => ["running", "suspended", "waiting"].includes(run.state);
    const listed = newestFirst.toSorted((a, b) => unfinished(b) - unfinished(a));
    return [
      heading({ title: "Jobs" }),
      card("All jobs", null, jobTable(jobs, newestFirst)),
      card("History", counted(runs.length, "run"),
        table(RUN_COLUMNS, listed.slice(0, most), empty("No job has run")),
        runs.length > most && h("footer", h("button", { onclick: showMore }, "Show more"))),
    ];
  }

  return { title: "Jobs", load: () => rpc("Jobs.List"), draw };
}
