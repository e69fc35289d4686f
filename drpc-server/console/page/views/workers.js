import { rpc } from "../lib/api.js";
import { card, heading } from "../parts/blocks.js";
import { workerTable } from "../parts/worker-table.js";

export const workersView = () => ({
  title: "Workers",
  load: () => rpc("Admin.List"),
  draw: ({ deployments, attached }) => [
    heading({ title: "Workers" }),
    card("All workers", null, workerTable(deployments, attached)),
  ],
});
