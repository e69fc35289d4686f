// Calls a second, errors and latency over time.
import { rpc } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clock, count, counted, duration, percent, short, sum } from "../lib/format.js";
import { segments } from "./blocks.js";
import { chart } from "./chart.js";

const RANGES = { "1 min": 60, "5 min": 300, "1 h": 3600, "6 h": 21600 };
// The rate that is shown as current is the mean of this many seconds, or of one longer step.
const CURRENT_SECONDS = 5;
let range = "5 min";

// The steps of the chosen range that have ended, each with a point even if no call ended in it.
export function stepsOf(history, points = []) {
  const length = history.step_seconds;
  const end = Math.floor(history.now / length) * length;
  const count = Math.min(RANGES[range], history.span_seconds - length) / length;
  const byTime = new Map(points.map((point) => [point.time, point]));
  return Array.from({ length: count }, (_, index) => {
    const time = end - (count - index) * length;
    const { calls = 0, errors = 0, p50_seconds: p50 = null, p99_seconds: p99 = null } = byTime.get(time) ?? {};
    return { time, length, calls: Number(calls), errors: Number(errors), rate: calls / length, p50, p99 };
  });
}

export function currentRate(steps) {
  const last = steps.slice(-Math.ceil(CURRENT_SECONDS / steps[0].length));
  return sum(last, (step) => step.rate) / last.length;
}

const figure = (value, label, tone) => h("span.figure", h("strong", value), h("small", { class: tone }, label));

// `filter` holds the fields of a HistoryRequest.
export function traffic(screen, filter = {}) {
  let pointed = null;

  function point(index) {
    if (index === pointed) return;
    pointed = index;
    screen.redraw();
  }

  function draw(history) {
    const steps = stepsOf(history, history.all?.points);
    const at = steps[pointed];
    const timed = at ?? steps.findLast((step) => step.calls > 0);
    const [calls, errors] = ["calls", "errors"].map((name) => sum(at ? [at] : steps, (step) => step[name]));
    const latency = (name) => figure(timed?.[name] == null ? "–" : duration(timed[name]), name, `key ${name}`);
    const line = (tone, valueOf, filled) => ({ tone, filled, values: steps.map(valueOf) });
    const tile = (title, figures, options) =>
      h("section.card.tile", { "aria-label": title },
        h("header", h("h2", title), h("div.aside", at && clock(at.time * 1000))),
        h("div.figures", figures),
        chart({ format: short, least: 1, from: `${range} ago`, pointed: at ? pointed : null, point, ...options }));
    return h("div.tiles",
      tile("Calls a second", figure(short(at?.rate ?? currentRate(steps)), counted(calls, "call")), {
        series: [line("calls", (step) => step.rate, true)],
      }),
      tile("Errors", figure(count(errors), calls > 0 && `${percent(errors / calls)} of calls`), {
        series: [line(steps.some((step) => step.errors > 0) ? "errors" : "calm", (step) => step.errors, true)],
        least: 2,
      }),
      tile("Latency", [latency("p50"), latency("p99")], {
        series: [line("p99", (step) => step.p99), line("p50", (step) => step.p50)],
        format: duration,
        least: 1e-7,
        log: true,
      }));
  }

  return {
    draw,
    load: () => rpc("Monitor.History", { ...filter, by_minute: RANGES[range] > 300 }),
    picker: () =>
      segments(Object.keys(RANGES), range, (choice) => {
        range = choice;
        screen.reload();
      }),
  };
}
