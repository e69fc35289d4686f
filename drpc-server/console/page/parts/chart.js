// Lines over time. Each is stretched from a square of 100 by 100, so that it needs no measuring.
import { h } from "../lib/dom.js";

// The least round number that is no less than `value`, and whose half is round too.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= value) ?? 10 * power;
}

const xOf = (index, count) => (100 * index) / (count - 1);

// A null is a gap. A stretch of one point shows as a dot.
function pathOf(values, top) {
  const point = (value, index) => `${xOf(index, values.length).toFixed(2)} ${(100 - (100 * value) / top).toFixed(2)}`;
  const step = (value, index) => (values[index - 1] == null ? `M${point(value, index)}h0` : `L${point(value, index)}`);
  return values.map((value, index) => (value === null ? "" : step(value, index))).join("");
}

function lines(series, top) {
  return h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    series.map(({ values, tone, filled }) => {
      const path = pathOf(values, top);
      return h("g", { class: tone }, filled && h("path.area", { d: `${path}V100H0z` }), h("path.line", { d: path }));
    }));
}

export const sparkline = (values) =>
  h("div.sparkline", lines([{ values, tone: "calls", filled: true }], Math.max(...values) || 1));

// Each series is {values, tone, filled}, all of one length. The scale goes at least to `least`. `point(index)` is told
// which value is pointed at, or null, and `pointed` marks one.
export function chart({ series, format, least, from, pointed, point }) {
  const count = series[0].values.length;
  const top = ceiling(Math.max(least, ...series.flatMap(({ values }) => values)));
  const onpointermove = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(Math.round(Math.min(1, Math.max(0, (clientX - left) / width)) * (count - 1)));
  };
  return h("div.chart",
    h("div.scale", [top, top / 2, 0].map((value) => h("span", format(value)))),
    h("div.plot", { onpointermove, onpointerleave: () => point(null) },
      lines(series, top),
      pointed !== null && h("i.cursor", { style: `left: ${xOf(pointed, count)}%` })),
    h("div.span", h("span", from), h("span", "now")));
}
