// What can be told of a job's run, and done to it.
import { rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, sum } from "../lib/format.js";
import { none } from "./blocks.js";
import { act, ask } from "./dialog.js";

export const stepShare = (step) => (step.state === "completed" ? 1 : step.progress);

// Each step counts the same, as the size of one that has not begun is not known.
export const runShare = (run) => (run.state === "completed" ? 1 : sum(run.steps, stepShare) / run.steps.length || 0);

export function runTime({ state, started_at: start, stopped_at: stop }) {
  const end = state === "running" ? Date.now() : Date.parse(stop);
  return start && end ? duration(Math.max(0, end - Date.parse(start)) / 1000) : none();
}

export function runActions({ name, state }) {
  const change = (method) => async () => `${name} is ${(await rpc(`Jobs.${method}`, { name })).state}`;
  const button = (method) => h("button", { key: `${method} ${name}`, onclick: () => act(change(method)) }, method);
  const cancel = () =>
    ask({
      title: `Cancel ${name}?`,
      verb: "Cancel the run",
      danger: true,
      body: () => h("p", "It cannot go on afterward. What it has committed stays."),
      change: change("Cancel"),
    });
  return [
    state === "running" && button("Suspend"),
    ["suspended", "failed"].includes(state) && button("Resume"),
    ["running", "suspended"].includes(state) && h("button", { onclick: cancel }, "Cancel"),
  ];
}
