// Functions with their figures, from a HistoryResponse that has each one's points.
import { count, duration, short } from "../lib/format.js";
import { deploymentLink, functionLink, none, trouble } from "./blocks.js";
import { sparkline } from "./chart.js";
import { empty } from "./notices.js";
import { table } from "./table.js";
import { currentRate, stepsOf } from "./traffic.js";

export function functionTable(history) {
  const functions = history.functions
    .filter((one) => one.function || one.total?.calls > 0)
    .map((one) => ({ ...one, total: one.total ?? { calls: 0, errors: 0 }, steps: stepsOf(history, one.points) }));
  const latency = (name) => ({ total }) => (total.calls > 0 ? duration(total[name]) : none());
  return table([
    ["Function", (one) => functionLink(one.function)],
    ["Deployment", (one) => deploymentLink(one.deployment)],
    ["", (one) => sparkline(one.steps.map((step) => step.rate)), "wide"],
    ["Calls/s", (one) => short(currentRate(one.steps)), "number"],
    ["Under way", (one) => count(one.under_way), "number"],
    ["All calls", (one) => count(one.total.calls), "number"],
    ["Errors", (one) => trouble(one.total.errors), "number"],
    ["p50", latency("p50_seconds"), "number"],
    ["p99", latency("p99_seconds"), "number"],
  ], functions, empty("No functions", "A topology file’s functions, and those of workers, appear here."));
}
