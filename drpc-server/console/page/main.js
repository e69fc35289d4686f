// Signs in, and shows the view that the address names.
import { render } from "./lib/dom.js";
import { Screen } from "./lib/screen.js";
import { onSessionChange, redeemTicket, token } from "./lib/session.js";
import { shell } from "./parts/shell.js";
import { callsView } from "./views/calls.js";
import { deploymentView } from "./views/deployment.js";
import { functionView } from "./views/function.js";
import { functionsView } from "./views/functions.js";
import { jobsView } from "./views/jobs.js";
import { missingView } from "./views/missing.js";
import { overviewView } from "./views/overview.js";
import { runView } from "./views/run.js";
import { signInView } from "./views/sign-in.js";
import { stateView } from "./views/state.js";
import { statesView } from "./views/states.js";
import { streamsView } from "./views/streams.js";
import { workersView } from "./views/workers.js";

// For each section, the view of all and the view of one.
const SECTIONS = new Map([
  ["", [overviewView]],
  ["deployments", [overviewView, deploymentView]],
  ["functions", [functionsView, functionView]],
  ["calls", [callsView]],
  ["streams", [streamsView]],
  ["jobs", [jobsView, runView]],
  ["states", [statesView, stateView]],
  ["workers", [workersView]],
]);

const app = document.getElementById("app");
let screen = null;

function address() {
  try {
    return location.hash.replace(/^#\/?/, "").split("/").map(decodeURIComponent);
  } catch {
    return ["?"];
  }
}

async function show() {
  const refusal = await redeemTicket();
  screen?.stop();
  if (token()) {
    const [section, ...names] = address();
    const view = SECTIONS.get(section)?.[names[0] ? 1 : 0] ?? missingView;
    screen = new Screen(view, names, (content) => render(app, shell(section, content)));
  } else {
    screen = new Screen(signInView, [refusal], (content) => render(app, content));
  }
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
onSessionChange(show);
show();
