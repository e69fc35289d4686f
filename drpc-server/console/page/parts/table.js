import { h } from "../lib/dom.js";

// Each column is [heading, cell(item), class], where the class may be "number" or "wide". `otherwise` is shown in
// place of a table with no rows. On a phone, a row becomes a block, whose cells carry their headings.
export function table(columns, items, otherwise) {
  if (items.length === 0) return otherwise;
  const cellOf = (item) => ([heading, cell, kind]) =>
    h("td", { class: kind, "data-heading": typeof heading === "string" && heading }, cell(item));
  return h("div.scroll", { tabindex: 0 },
    h("table",
      h("thead", h("tr", columns.map(([heading, , kind]) => h("th", { class: kind }, heading)))),
      h("tbody", items.map((item) => h("tr", columns.map(cellOf(item)))))));
}
