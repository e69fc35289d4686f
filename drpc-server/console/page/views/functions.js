import { card, heading } from "../parts/blocks.js";
import { functionTable } from "../parts/function-table.js";
import { traffic } from "../parts/traffic.js";

export function functionsView(screen) {
  const calls = traffic(screen, { function_points: true });
  return {
    title: "Functions",
    load: calls.load,
    draw: (history) => [
      heading({ title: "Functions", actions: calls.picker() }),
      card("All functions", "Totals and latency are since each was first served", functionTable(history)),
    ],
  };
}
