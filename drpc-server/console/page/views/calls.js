import { rpc } from "../lib/api.js";
import { heading } from "../parts/blocks.js";
import { failedCalls, slowCalls } from "../parts/call-tables.js";

export const callsView = () => ({
  title: "Calls",
  load: () => rpc("Monitor.RecentCalls"),
  draw: (recent) => [heading({ title: "Calls" }), failedCalls(recent), slowCalls(recent)],
});
