// What stands in for data that there is not.
import { h } from "../lib/dom.js";

export const loading = () => h("div.loading", { role: "progressbar", "aria-label": "Loading" });

export const empty = (title, ...advice) => h("div.empty", h("strong", title), advice.length > 0 && h("p", advice));

export const problem = (...text) => h("div.problem", { role: "alert" }, text);

export const staleNotice = (error) => problem(error.message, " What is shown may be out of date.");

export const failure = (error, retry) =>
  h("section.card.empty", { role: "alert" },
    h("strong", error.status === 404 ? "Not found" : "This cannot be shown"),
    h("p", error.message),
    error.status === 404 ? h("a.button", { href: "#/" }, "To the overview") : h("button", { onclick: retry }, "Try again"));
