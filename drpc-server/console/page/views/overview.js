// The whole server at a glance.
import { gather, rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { badge, card, cause, chips, deploymentLink, functionLink, heading, link, toneOf, when } from "../parts/blocks.js";
import { failedCalls } from "../parts/call-tables.js";
import { askToDeploy } from "../parts/deploy.js";
import { table } from "../parts/table.js";
import { traffic } from "../parts/traffic.js";

const MOST_FUNCTIONS = 8;

// Such as "2 running, 1 failed".
function tally(members) {
  const states = [...Map.groupBy(members, (member) => member.state)];
  return chips(states.map(([state, all]) => badge(`${all.length} ${state}`, toneOf(state))));
}

function functionChips({ functions }) {
  const more = functions.length - MOST_FUNCTIONS;
  return chips([...functions.slice(0, MOST_FUNCTIONS).map(functionLink), ...(more > 0 ? [h("span", `+${more}`)] : [])]);
}

const COLUMNS = [
  ["Name", (one) => h("strong", deploymentLink(one.name))],
  ["State", (one) => [badge(one.state), cause(one.cause)]],
  ["Kind", (one) => one.kind],
  ["Functions", functionChips, "wide"],
  ["Streams", (one) => tally(one.streams)],
  ["Workers", (one) => tally(one.workers)],
  ["Version", (one) => link(one.version, "deployments", one.name, "versions"), "number"],
  ["Deployed", (one) => when(one.versions.find((version) => version.number === one.version)?.deployed_at)],
];

const welcome = () =>
  h("div.empty",
    h("strong", "Nothing is deployed yet"),
    h("p", "Deploy a topology file from here, or with ", h("code", "drpc deploy FILE"), "."),
    h("button.primary", { onclick: askToDeploy }, "Deploy a topology"));

export function overviewView(screen) {
  const calls = traffic(screen);
  return {
    title: "Overview",
    load: () => gather({ list: rpc("Admin.List"), history: calls.load(), recent: rpc("Monitor.RecentCalls") }),
    draw: ({ list: { deployments }, history, recent }) => [
      heading({ title: "Overview", actions: calls.picker() }),
      calls.draw(history),
      card("Deployments", counted(deployments.length, "deployment"), table(COLUMNS, deployments, welcome())),
      failedCalls(recent, 5, link("All failed and slow calls", "calls")),
    ],
  };
}
