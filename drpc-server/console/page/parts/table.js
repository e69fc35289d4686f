import { h } from "../lib/dom.js";

// Each column is [heading, cell(item), class], where the class may be "number" or "wide". `otherwise` is shown in
// place of a table with no rows.
export function table(columns, items, otherwise) {
  if (items.length === 0) return otherwise;
  return h("div.scroll", { tabindex: 0 },
    h("table",
      h("thead", h("tr", columns.map(([heading, , kind]) => h("th", { class: kind }, heading)))),
      h("tbody", items.map((item) => h("tr", columns.map(([, cell, kind]) => h("td", { class: kind }, cell(item))))))));
}
