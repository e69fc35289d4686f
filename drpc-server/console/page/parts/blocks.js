// The small pieces that views are made of.
import { h } from "../lib/dom.js";
import { addressOf, ago, count, percent } from "../lib/format.js";

const TONES = new Map([
  ...["active", "serving", "completed"].map((state) => [state, "good"]),
  ...["running", "starting"].map((state) => [state, "busy"]),
  ...["retrying", "suspended", "waiting to restart", "stopping"].map((state) => [state, "warn"]),
  ["failed", "bad"],
]);

export const toneOf = (state) => TONES.get(state);

export const heading = ({ title, above, beside, actions }) =>
  h("header.heading", h("div", above && h("div.above", above), h("h1", title), beside), h("div.actions", actions));

export const card = (title, aside, ...content) =>
  h("section.card", { key: title, "aria-label": title }, h("header", h("h2", title), h("div.aside", aside)), content);

export const badge = (text, tone = toneOf(text)) => h("span.badge", { class: tone }, text);

export const none = () => h("span.faint.none", "–");

export const link = (text, ...address) => h("a", { href: addressOf(...address) }, text);
export const deploymentLink = (name) => (name ? link(name, "deployments", name) : none());
export const functionLink = (name) => (name ? link(name, "functions", name) : h("span.faint", "unknown names"));

export const when = (time) => (time ? h("time", { datetime: time, title: time }, ago(time)) : none());

// A count that is bad news unless it is 0.
export const trouble = (value) => h("span", { class: Number(value) > 0 ? "alarm" : "faint" }, count(value));

export const cause = (text) => text && h("div.cause", text);

export const chips = (items) => (items.length ? h("div.chips", items) : none());
export const argumentChips = (values) =>
  chips(Object.keys(values).sort().map((name) => h("code", `${name}=${values[name]}`)));

export const progress = (share, state) =>
  h("div.progress", { class: toneOf(state) }, h("progress", { max: 1, value: share }), h("span", percent(share)));

// One button for each of `labels`, of which `chosen` is pressed.
export const segments = (labels, chosen, choose) =>
  h("div.segments", labels.map((label) =>
    h("button", { type: "button", "aria-pressed": String(label === chosen), onclick: () => choose(label) }, label)));
