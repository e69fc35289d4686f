// The processes of some deployments, and workers that have attached from outside.
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge, cause, chips, deploymentLink, functionLink, link, none, trouble } from "./blocks.js";
import { empty } from "./notices.js";
import { table } from "./table.js";

export function workerTable(deployments, attached = []) {
  const started = deployments.flatMap(({ name, workers }) => workers.map((worker) => ({ ...worker, deployment: name })));
  return table([
    ["Worker", (one) => one.name],
    ["Deployment", (one) => (one.deployment ? deploymentLink(one.deployment) : h("span.faint", "attached"))],
    ["State", (one) => [badge(one.state), cause(one.last_exit && `Last exit: ${one.last_exit}`)]],
    ["Functions", (one) => chips(one.functions.map(functionLink)), "wide"],
    ["Process", (one) => one.pid || none(), "number"],
    ["Running calls", (one) => count(one.running_calls), "number"],
    ["Restarts", (one) => trouble(one.restarts), "number"],
    ["", (one) => one.deployment && link("Logs", "deployments", one.deployment, "logs")],
  ], [...started, ...attached],
  empty("No workers", "Deploy a program, or start one anywhere that attaches to this server."));
}
