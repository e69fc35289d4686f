// The streams of some deployments.
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { badge, cause, link, none, trouble, when } from "./blocks.js";
import { empty } from "./notices.js";
import { table } from "./table.js";

// Those that this server reads, if several divide the stream.
const partitions = ({ partitions: owned }) =>
  owned.length > 0 && h("span.faint", { title: owned.join(", ") }, `, ${counted(owned.length, "partition")}`);

export function streamTable(deployments) {
  const streams = deployments.flatMap(({ name, streams }) => streams.map((stream) => ({ ...stream, deployment: name })));
  return table([
    ["Stream", (one) => link(`${one.deployment}.${one.name}`, "deployments", one.deployment, "plans")],
    ["Source", (one) => [one.source, partitions(one)]],
    ["State", (one) => [badge(one.state), cause(one.cause)], "wide"],
    ["Lag", (one) => (one.lag === undefined ? none() : count(one.lag)), "number"],
    ["Watermark", (one) => (one.watermark ? h("time", one.watermark) : none())],
    ["Last commit", (one) => when(one.last_commit)],
    ["Batches", (one) => count(one.batches), "number"],
    ["Read", (one) => count(one.read), "number"],
    ["Written", (one) => count(one.written), "number"],
    ["Skipped", (one) => trouble(one.skipped), "number"],
    ["Late", (one) => trouble(one.late), "number"],
  ], streams, empty("No streams", "They are declared under ", h("code", "streams"), " in a topology file."));
}
