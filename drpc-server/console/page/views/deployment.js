// One deployment, in tabs.
import { gather, rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { addressOf, count } from "../lib/format.js";
import { argumentChips, badge, card, heading, link, when } from "../parts/blocks.js";
import { failedCalls, slowCalls } from "../parts/call-tables.js";
import { act, ask } from "../parts/dialog.js";
import { functionTable } from "../parts/function-table.js";
import { logs } from "../parts/logs.js";
import { empty, problem } from "../parts/notices.js";
import { planCards } from "../parts/plan.js";
import { streamTable } from "../parts/stream-table.js";
import { table } from "../parts/table.js";
import { traffic } from "../parts/traffic.js";
import { workerTable } from "../parts/worker-table.js";

async function change(method, request) {
  const { name, state, version } = await rpc(`Admin.${method}`, request);
  return `${name} is ${state}, at version ${version}`;
}

const askFirst = (verb, subject, consequence, makeChange, danger) =>
  h("button", {
    onclick: () => ask({ title: `${verb} ${subject}?`, verb, danger, body: () => h("p", consequence), change: makeChange }),
  }, verb);

function actions({ name, state }) {
  async function undeploy() {
    await rpc("Admin.Undeploy", { name });
    location.hash = addressOf("");
    return `Undeployed ${name}`;
  }
  return [
    state === "active"
      ? askFirst("Deactivate", name, "Its calls and pushes fail, and its streams and jobs stop, until it is activated.",
          () => change("Deactivate", { name }))
      : h("button.primary", { onclick: () => act(() => change("Activate", { name })) }, "Activate"),
    askFirst("Undeploy", name, "It is removed, with its versions and logs. Its states stay.", undeploy, true),
  ];
}

function activityTab(screen, deployment) {
  const calls = traffic(screen, { deployment, function_points: true });
  return {
    picker: calls.picker,
    load: () => gather({ history: calls.load(), recent: rpc("Monitor.RecentCalls", { deployment }) }),
    draw: ({ history, recent }, status) => [
      calls.draw(history),
      card("Functions", null, functionTable(history)),
      status.streams.length > 0 && card("Streams", null, streamTable([status])),
      failedCalls(recent, 10),
      slowCalls(recent, 10),
    ],
  };
}

const plansTab = (screen, deployment) => ({
  load: () => rpc("Monitor.Plans", { deployment }),
  draw: ({ plans, counters }) => [
    plans.some((plan) => plan.steps.length > 0)
      ? planCards(plans)
      : card("Plans", null, empty("No plans", "It is not running, or its functions are plain code.")),
    counters.length > 0 && card("Counters", null,
      table([["Counter", (one) => one.name, "wide"], ["Value", (one) => count(one.value), "number"]], counters)),
  ],
});

function versionsTab(screen, name) {
  const rollBack = (version) =>
    askFirst("Roll back", `${name} to version ${version}`, "That version takes over in one step. States stay as they are.",
      () => change("Rollback", { name, version }));
  return {
    draw: (_, status) =>
      card("Versions", null, table([
        ["Version", (one) => h("strong", one.number)],
        ["Deployed", (one) => when(one.deployed_at)],
        ["Arguments", (one) => argumentChips(one.arguments), "wide"],
        ["", (one) => (one.number === status.version ? badge("current", "good") : rollBack(one.number)), "number"],
      ], status.versions.toReversed(), empty("No versions are kept", "The server’s own program deployed it."))),
  };
}

function logsTab(screen, name) {
  const log = logs(screen, name);
  return {
    load: log.load,
    draw: (lines, status) => [status.workers.length > 0 && card("Workers", null, workerTable([status])), log.draw(lines)],
  };
}

const TABS = new Map([["activity", activityTab], ["plans", plansTab], ["versions", versionsTab], ["logs", logsTab]]);

export function deploymentView(screen, name, wanted) {
  const current = TABS.has(wanted) ? wanted : "activity";
  const tab = TABS.get(current)(screen, name);
  const tabLink = (one) =>
    h("a", { href: addressOf("deployments", name, one), "aria-current": one === current && "page" },
      one[0].toUpperCase() + one.slice(1));
  return {
    title: name,
    load: () => gather({ status: rpc("Admin.Status", { name }), data: tab.load?.() }),
    draw: ({ status, data }) => [
      heading({
        above: link("Deployments", ""),
        title: name,
        beside: [badge(status.state), h("span.faint", `${status.kind}, version ${status.version}`)],
        actions: actions(status),
      }),
      status.cause && problem(status.cause),
      h("div.tabs", h("nav", { "aria-label": "Tabs" }, [...TABS.keys()].map(tabLink)), tab.picker?.()),
      tab.draw(data, status),
    ],
  };
}
