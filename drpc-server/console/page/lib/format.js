// Numbers, times and addresses as the console writes them.

const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

// Exact, from a number or from a string of digits.
export const count = (value) => WHOLE.format(BigInt(value));
export const short = (value) => SHORT.format(Number(value));
export const counted = (value, one, many = `${one}s`) => `${count(value)} ${Number(value) === 1 ? one : many}`;
export const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${Number((share * 100).toFixed(1))}%`);
export const sum = (items, valueOf) => items.reduce((total, item) => total + Number(valueOf(item)), 0);

export function duration(seconds) {
  const rounded = Number(seconds.toPrecision(3));
  const scaled = (factor, unit) => `${Number((rounded * factor).toPrecision(3))} ${unit}`;
  if (rounded === 0) return "0";
  if (rounded < 1e-6) return scaled(1e9, "ns");
  if (rounded < 1e-3) return scaled(1e6, "µs");
  if (rounded < 1) return scaled(1e3, "ms");
  if (rounded < 60) return scaled(1, "s");
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]].find(([length]) => seconds >= 2 * length);
  return unit ? `${Math.floor(seconds / unit[0])} ${unit[1]} ago` : "just now";
}

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

// Names go only into the fragment, so that no link can lead anywhere else.
export const addressOf = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

// The start of a text that could be too long to lay out.
export function clipped(text, most = 2000) {
  return text.length > most ? `${text.slice(0, most)}… (${count(text.length)} characters)` : text;
}
