import { rpc } from "../lib/api.js";
import { card, heading } from "../parts/blocks.js";
import { streamTable } from "../parts/stream-table.js";

export const streamsView = () => ({
  title: "Streams",
  load: () => rpc("Admin.List"),
  draw: ({ deployments }) => [
    heading({ title: "Streams" }),
    card("All streams", "Counts are of committed rows", streamTable(deployments)),
  ],
});
