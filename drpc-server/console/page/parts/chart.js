// Lines over time. Each is stretched from a square of 100 by 100, so that it needs no measuring.
import { h } from "../lib/dom.js";

// The least round number that is no less than `value`, and whose half is round too.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= value) ?? 10 * power;
}

const xOf = (index, count) => (100 * index) / (count - 1);

// A scale has three `marks`, from the top, and gives the `height` of a value, from 0 to 1.
function linear(values, least) {
  const top = ceiling(Math.max(least, ...values));
  return { marks: [top, top / 2, 0], height: (value) => value / top };
}

// It spans an even number of powers of ten, so that its middle is round.
function logarithmic(values, least) {
  const powers = values.length ? values.map((value) => Math.log10(Math.max(value, least))) : [Math.log10(least) + 3];
  const high = Math.ceil(Math.max(...powers));
  const half = Math.max(1, Math.ceil((high - Math.min(...powers)) / 2));
  return {
    marks: [0, 1, 2].map((mark) => 10 ** (high - mark * half)),
    height: (value) => 1 - (high - Math.log10(Math.max(value, least))) / (2 * half),
  };
}

// A null is a gap, and a value between two gaps is a dot.
function line({ values, tone, filled }, scale) {
  let [path, dots] = ["", ""];
  values.forEach((value, index) => {
    if (value === null) return;
    const point = `${xOf(index, values.length).toFixed(2)} ${(100 - 100 * scale.height(value)).toFixed(2)}`;
    if (values[index - 1] != null) path += `L${point}`;
    else if (values[index + 1] != null) path += `M${point}`;
    else dots += `M${point}h0`;
  });
  return h("g", { class: tone },
    filled && h("path.area", { d: `${path}V100H0z` }), h("path.line", { d: path }), h("path.line.dots", { d: dots }));
}

const lines = (series, scale) =>
  h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    series.map((one) => line(one, scale)));

export const sparkline = (values) =>
  h("div.sparkline", lines([{ values, tone: "calls", filled: true }], linear(values, Number.EPSILON)));

// Each series is {values, tone, filled}, all of one length. A linear scale goes at least to `least`; a logarithmic one
// shows nothing as less. `point(index)` is told which value is pointed at, or null, and `pointed` marks one.
export function chart({ series, format, least, log = false, from, pointed, point }) {
  const count = series[0].values.length;
  const known = series.flatMap(({ values }) => values).filter((value) => value !== null);
  const scale = (log ? logarithmic : linear)(known, least);
  const onpointermove = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(Math.round(Math.min(1, Math.max(0, (clientX - left) / width)) * (count - 1)));
  };
  return h("div.chart",
    h("div.scale", scale.marks.map((value) => h("span", format(value)))),
    h("div.plot", { onpointermove, onpointerleave: () => point(null) },
      lines(series, scale),
      pointed !== null && h("i.cursor", { style: `left: ${xOf(pointed, count)}%` })),
    h("div.span", h("span", from), h("span", "now")));
}
