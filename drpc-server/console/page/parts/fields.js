// The fields of forms.
import { h } from "../lib/dom.js";

export const field = (label, control, hint) => h("label.field", h("span", label, hint && h("small", hint)), control);

export const textArea = (name, props) => h("textarea", { name, spellcheck: "false", autocomplete: "off", ...props });

export const pairsField = (label, name, hint = "") =>
  field(label, textArea(name, { rows: 2, placeholder: "NAME=VALUE, one a line" }), hint);

// What was typed into a pairsField, as an object.
export function readPairs(form, name) {
  const lines = form.get(name).split(/\r?\n/).filter((line) => line.trim());
  return Object.fromEntries(lines.map((line, index) => {
    const equals = line.indexOf("=");
    if (equals < 1) throw new Error(`Entry ${index + 1} of the ${name} is not NAME=VALUE.`);
    return [line.slice(0, equals).trim(), line.slice(equals + 1)];
  }));
}
