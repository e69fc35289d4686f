// The failed and the slow calls of a RecentCallsResponse.
import { h } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { badge, card, cause, functionLink, when } from "./blocks.js";
import { empty } from "./notices.js";
import { table } from "./table.js";

const COLUMNS = [
  ["Function", (call) => [functionLink(call.function), call.nested && h("span.faint", " nested")]],
  ["When", (call) => when(call.time)],
  ["Outcome", (call) => badge(call.code, call.code === "OK" ? "good" : "bad")],
  ["Cause", (call) => cause(call.cause), "wide"],
  ["Took", (call) => duration(call.seconds), "number"],
  ["Argument", (call) => counted(call.args_bytes, "byte"), "number"],
  ["Request", (call) => h("code.faint", { title: call.traceparent || null }, call.request_id)],
];

export const failedCalls = ({ failed }, most = Infinity, aside = null) =>
  card("Failed calls", aside, table(COLUMNS, failed.slice(0, most), empty("No call has failed")));

export const slowCalls = ({ slow, slow_seconds: limit }, most = Infinity) =>
  card("Slow calls", `${duration(limit)} or longer`, table(COLUMNS, slow.slice(0, most), empty("No call has been slow")));
