// A drpc.v1.Rows as a table.
import { h } from "../lib/dom.js";
import { clipped } from "../lib/format.js";
import { table } from "./table.js";

// As JSON, though integers keep all their digits.
function written(value) {
  if (value.list_value) return `[${value.list_value.values.map(written).join(", ")}]`;
  if (value.map_value) {
    const items = value.map_value.values.map(written);
    return `{${items.flatMap((item, index) => (index % 2 ? [`${items[index - 1]}: ${item}`] : [])).join(", ")}}`;
  }
  if ("string_value" in value) return JSON.stringify(value.string_value);
  if ("bytes_value" in value) return `base64:${value.bytes_value}`;
  return String(value.int_value ?? value.double_value ?? value.bool_value ?? null);
}

const isNull = (value) => Object.keys(value).length === 0;
const isNumber = (value) => "int_value" in value || "double_value" in value;

function cell(value) {
  if (value.string_value) return h("span.text", clipped(value.string_value));
  const blank = isNull(value) || value.string_value === "";
  return h(isNumber(value) ? "span" : "code", { class: blank && "faint" }, clipped(written(value)));
}

export function rowsTable({ fields, rows }, otherwise, heading = (name) => name) {
  const columns = fields.map(({ name }, field) => {
    const numbers = rows.every(({ values }) => isNumber(values[field]) || isNull(values[field]));
    return [heading(name), ({ values }) => cell(values[field]), numbers && "number"];
  });
  return h("div.rows", table(columns, rows, otherwise));
}
