// What surrounds every view: the navigation, and the buttons that are always there.
import { h } from "../lib/dom.js";
import { addressOf } from "../lib/format.js";
import { signOut } from "../lib/session.js";
import { askToDeploy } from "./deploy.js";
import { icon } from "./icons.js";

const SECTIONS = ["Overview", "Functions", "Calls", "Streams", "Jobs", "States", "Workers"];
const THEME = "drpc-theme";
const root = document.documentElement;
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

root.dataset.theme = localStorage.getItem(THEME) ?? "";

// Switching back to the system's theme follows the system again.
function switchTheme() {
  const next = (root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark";
  root.dataset.theme = next === systemTheme() ? "" : next;
  localStorage.setItem(THEME, root.dataset.theme);
}

function sectionLink(title, current) {
  const name = title.toLowerCase();
  const home = name === "overview";
  const here = home ? current === "" || current === "deployments" : current === name;
  return h("a", { href: addressOf(home ? "" : name), "aria-current": here && "page" }, icon(name), title);
}

const tool = (name, label, onclick) => h("button.tool", { title: label, "aria-label": label, onclick }, icon(name));

export const brand = () =>
  h("a.brand", { href: "#/" },
    h("img", { src: "console/icon.svg", alt: "" }),
    h("span", h("strong", "drpc"), h("small", location.host)));

export const shell = (section, content) =>
  h("div.shell",
    h("aside",
      brand(),
      h("nav", { "aria-label": "Sections" }, SECTIONS.map((title) => sectionLink(title, section))),
      h("div.tools",
        h("button.primary", { onclick: askToDeploy }, icon("deploy"), "Deploy"),
        tool("theme", "Switch between light and dark", switchTheme),
        tool("leave", "Sign out", signOut))),
    content);
