// A drpc.v1.Plan as a picture: a box for each step, and lines that are thicker where more rows have passed.
import { h } from "../lib/dom.js";
import { count, counted, duration, percent, short, sum } from "../lib/format.js";
import { layOut } from "../lib/layers.js";
import { card } from "./blocks.js";

const BOX_HEIGHT = 48;
const GAP = 18;
const PITCH = BOX_HEIGHT + GAP;

function edge({ from, points }, steps, mostRows) {
  const path = points.slice(1).map(({ x, layer }, index) => {
    const [top, start] = [layer * PITCH, points[index].x];
    const bend = `M${start} ${top - GAP}C${start} ${top - GAP / 3} ${x} ${top - (2 * GAP) / 3} ${x} ${top}`;
    return index < points.length - 2 ? `${bend}v${BOX_HEIGHT}` : bend;
  });
  const weight = Math.sqrt(steps[from].rows_out / mostRows);
  return h("path", { d: path.join(""), style: `stroke-width: ${1.5 + 9 * weight}px` });
}

// Lists of fields, and a last remark in parentheses, are set apart from the words.
const label = (text) =>
  text.split(/((?:-> )?\[.*?\]| \([^[]*\)$)/s).map((part, index) =>
    index % 2 === 0 ? h("strong", part) : h(part.endsWith(")") ? "small" : "code", part.replace(/^->/, "→")));

function box(step, { x, layer }, width, allSeconds) {
  const share = step.seconds / allSeconds || 0;
  const rows = [
    step.inputs.length > 0 && [h("b", short(step.rows_in)), " in"],
    (step.inputs.length === 0 || step.rows_out > 0) && [h("b", short(step.rows_out)), " out"],
  ].filter(Boolean);
  const place = `left: ${(100 * (x - 0.5)) / width}%; width: ${100 / width}%; top: ${layer * PITCH}px`;
  const title = `${step.label}\n${count(step.rows_in)} rows in, ${count(step.rows_out)} out\nStage ${step.stage}`;
  return h("li", { style: `${place}; height: ${BOX_HEIGHT}px; --share: ${share}` },
    h("div.step", { title },
      h("div.label", label(step.label)),
      h("div.numbers",
        h("span.flow", rows.map((side, index) => [index > 0 && " → ", side])),
        step.seconds > 0 && h("span.time", h("b", duration(step.seconds)), ` · ${percent(share)}`))));
}

export function planPicture({ steps }) {
  const { width, depth, nodes, edges } = layOut(steps.map((step) => step.inputs));
  const height = depth * PITCH - GAP;
  const mostRows = Math.max(1, ...steps.map((step) => Number(step.rows_out)));
  const allSeconds = sum(steps, (step) => step.seconds);
  return h("div.scroll.canvas", { tabindex: 0 },
    h("div.plan", { style: `height: ${height}px; --columns: ${width}` },
      h("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
        edges.map((one) => edge(one, steps, mostRows))),
      h("ol", steps.map((step, index) => box(step, nodes[index], width, allSeconds)))));
}

export const runsOf = (plan) => (plan.kind === "function" ? counted(plan.runs, "call") : counted(plan.runs, "batch", "batches"));

export const planCards = (plans) =>
  h("div.plans", plans.filter((plan) => plan.steps.length > 0).map((plan) =>
    card(plan.name, `${plan.kind} · ${runsOf(plan)}`, planPicture(plan))));
