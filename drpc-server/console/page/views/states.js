// Every state. Listing them counts their entries, so it is not repeated.
import { rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { card, chips, heading, link } from "../parts/blocks.js";
import { empty } from "../parts/notices.js";
import { table } from "../parts/table.js";

const COLUMNS = [
  ["State", (state) => link(`${state.deployment}.${state.name}`, "states", state.deployment, state.name)],
  ["Key", (state) => chips(state.keys.map((key) => h("code", key))), "wide"],
  ["Store", (state) => state.store],
  ["Entries", (state) => count(state.entries), "number"],
];

export const statesView = (screen) => ({
  title: "States",
  costly: true,
  load: () => rpc("Admin.ListStates", {}, screen.signal),
  draw: ({ states }) => [
    heading({ title: "States", actions: h("button", { onclick: () => screen.reload() }, "Refresh") }),
    card("All states", null,
      table(COLUMNS, states, empty("No states", "They are declared under ", h("code", "states"), " in a topology file."))),
  ],
});
