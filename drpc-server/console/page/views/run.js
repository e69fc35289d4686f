// One run of a job.
import { gather, rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clipped, count, duration } from "../lib/format.js";
import { argumentChips, badge, card, cause, deploymentLink, heading, link, progress, trouble, when } from "../parts/blocks.js";
import { empty, problem } from "../parts/notices.js";
import { planCards } from "../parts/plan.js";
import { runActions, runShare, runTime, stepShare } from "../parts/runs.js";
import { table } from "../parts/table.js";

const STEP_COLUMNS = [
  ["Step", (step) => h("strong", step.name)],
  ["State", (step) => badge(step.state)],
  ["Progress", (step) => progress(stepShare(step), step.state), "wide"],
  ["Time", (step) => duration(step.seconds), "number"],
  ["Chunks", (step) => count(step.chunks), "number"],
  ["Read", (step) => count(step.read), "number"],
  ["Written", (step) => count(step.written), "number"],
  ["Filtered", (step) => count(step.filtered), "number"],
  ["Skipped", (step) => trouble(step.skipped), "number"],
];

const SKIPPED_COLUMNS = [
  ["Step", (row) => row.step],
  ["Place", (row) => cause(row.place)],
  ["Row", (row) => h("code.text", clipped(row.row))],
  ["Cause", (row) => cause(row.cause), "wide"],
];

const facts = (entries) =>
  h("dl.card.facts", Object.entries(entries).map(([name, value]) => h("div", h("dt", name), h("dd", value))));

export function runView(screen, name) {
  const deployment = name.split(".")[0];
  const isOf = (run) => (plan) => plan.kind === "job" && `${deployment}.${plan.name}`.startsWith(`${run.job}.`);
  return {
    title: name,
    load: () => gather({ run: rpc("Jobs.Status", { name }), report: rpc("Monitor.Plans", { deployment }) }),
    draw: ({ run, report }) => [
      heading({ above: link("Jobs", "jobs"), title: run.name, beside: badge(run.state), actions: runActions(run) }),
      run.cause && problem(run.failed_step && h("strong", `Step ${run.failed_step}: `), run.cause),
      facts({
        Progress: progress(runShare(run), run.state),
        Started: when(run.started_at),
        Time: runTime(run),
        Attempts: run.attempts,
        Deployment: deploymentLink(deployment),
        Arguments: argumentChips(run.arguments),
      }),
      card("Steps", "Counts are of committed rows", table(STEP_COLUMNS, run.steps, empty("No step has begun"))),
      run.skipped_rows.length > 0 && card("Skipped rows", null, table(SKIPPED_COLUMNS, run.skipped_rows)),
      report.plans.some(isOf(run)) && h("h2", "Plans, over all runs of this job"),
      planCards(report.plans.filter(isOf(run))),
    ],
  };
}
