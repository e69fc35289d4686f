// One function: its traffic, its plan, and a form to call it.
import { gather, rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, deploymentLink, heading, link, segments } from "../parts/blocks.js";
import { failedCalls, slowCalls } from "../parts/call-tables.js";
import { empty } from "../parts/notices.js";
import { planPicture, runsOf } from "../parts/plan.js";
import { traffic } from "../parts/traffic.js";
import { trial } from "../parts/trial.js";

const SCOPES = ["All calls", "Your call"];

export function functionView(screen, name) {
  const calls = traffic(screen, { function: name });
  const form = trial(screen, name);
  let scope = SCOPES[0];

  async function load() {
    const data = await gather({ history: calls.load(), recent: rpc("Monitor.RecentCalls", { function: name }) });
    const deployment = data.history.functions[0]?.deployment;
    const { plans } = await rpc("Monitor.Plans", { deployment });
    return { ...data, deployment, plan: plans.find((plan) => plan.kind === "function" && plan.name === name) };
  }

  function choose(choice) {
    scope = choice;
    screen.redraw();
  }

  function planCard(all) {
    const plan = (scope === SCOPES[1] && form.plan()) || all;
    if (!plan?.steps.length) return card("Plan", null, empty("No plan", "It is plain code in a worker, or is not being served."));
    return card("Plan", [runsOf(plan), form.plan() && segments(SCOPES, scope, choose)], planPicture(plan));
  }

  return {
    title: name,
    load,
    draw: ({ history, recent, deployment, plan }) => [
      heading({
        above: link("Functions", "functions"),
        title: name,
        beside: deployment && h("span.faint", "in ", deploymentLink(deployment)),
        actions: calls.picker(),
      }),
      calls.draw(history),
      h("div.halves", planCard(plan), form.draw()),
      failedCalls(recent),
      slowCalls(recent),
    ],
  };
}
