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

// Draws each number of a column with a bar, against the greatest.
function amounts(column) {
  const numberOf = (value) => Number(value.int_value ?? value.double_value ?? 0);
  const most = Math.max(...column.map(numberOf));
  if (!Number.isFinite(most) || most <= 0 || column.some((value) => numberOf(value) < 0)) return cell;
  const digits = Math.max(...column.map((value) => written(value).length));
  return (value) => h("div.amount", { style: `--share: ${numberOf(value) / most}; --digits: ${digits}` }, h("i"), cell(value));
}

// `heading(name)` draws a field's name. The field called `ranked` gets bars, if it holds amounts.
export function rowsTable({ fields, rows }, otherwise, { heading = (name) => name, ranked } = {}) {
  const columns = fields.map(({ name }, field) => {
    const column = rows.map(({ values }) => values[field]);
    const numbers = column.every((value) => isNumber(value) || isNull(value));
    const draw = numbers && name === ranked ? amounts(column) : cell;
    return [heading(name), ({ values }) => draw(values[field]), numbers && "number"];
  });
  return h("div.rows", table(columns, rows, otherwise));
}
