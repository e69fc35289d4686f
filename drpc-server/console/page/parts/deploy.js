// The dialog that deploys a topology file or a program.
import { base64, rpc, stream } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { addressOf } from "../lib/format.js";
import { tar } from "../lib/tar.js";
import { segments } from "./blocks.js";
import { ask } from "./dialog.js";
import { field, pairsField, readPairs, textArea } from "./fields.js";

const ARCHIVE = /\.(zip|tar|tgz|tar\.(gz|bz2|xz|zst))$/i;
const EXAMPLE = `name: words
functions:
  split:
    - map: {in: args, fn: words, out: word}`;

const chosen = (form, name) => form.getAll(name).filter((file) => file.name);

async function fillFromFile({ target }) {
  target.setCustomValidity("");
  if (!target.files[0]) return;
  try {
    target.form.elements.text.value = new TextDecoder("utf-8", { fatal: true }).decode(await target.files[0].arrayBuffer());
  } catch {
    target.setCustomValidity("This file cannot be read as UTF-8 text.");
    target.reportValidity();
  }
}

const KINDS = {
  "Topology file": {
    fields: () => [
      h("div.pair",
        field("File", h("input", { type: "file", name: "file", accept: ".yaml,.yml", onchange: fillFromFile })),
        field("Data files", h("input", { type: "file", name: "data", multiple: true }), "those under “files”")),
      field("Topology", textArea("text", { rows: 11, required: true, wrap: "off", placeholder: EXAMPLE })),
      field("Name", h("input", { name: "name", autocomplete: "off" }), "by default the file’s own"),
      h("div.pair", pairsField("Arguments", "arguments"), pairsField("Environment", "environment", "for ${env:NAME}")),
    ],
    async read(form) {
      const topology = {
        path: chosen(form, "file")[0]?.name ?? "topology.yaml",
        text: await base64(new Blob([form.get("text")])),
        environment: readPairs(form, "environment"),
      };
      const files = chosen(form, "data");
      return [{ topology }, files.length > 0 && tar(files, 0o644)];
    },
  },
  Program: {
    fields: () => [
      field("File", h("input", { type: "file", name: "file", required: true }), "an executable, or an archive with one"),
      h("div.pair",
        field("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
        field("Workers", h("input", { name: "workers", type: "number", min: 1, max: 1024, value: 1, required: true }))),
      pairsField("Arguments", "arguments"),
    ],
    async read(form) {
      const [file] = chosen(form, "file");
      return [{ program: { workers: Number(form.get("workers")) } }, ARCHIVE.test(file.name) ? file : tar([file], 0o755)];
    },
  },
};

async function deploy(kind, form, signal) {
  const [source, archive] = await KINDS[kind].read(form);
  const request = { ...source, name: form.get("name").trim(), arguments: readPairs(form, "arguments") };
  const { deployment } = archive
    ? (await stream("Admin.Upload", [{ request }, { piece: await base64(archive) }], signal))[0]
    : await rpc("Admin.Deploy", request, signal);
  location.hash = addressOf("deployments", deployment.name);
  return `Deployed ${deployment.name} version ${deployment.version}`;
}

export function askToDeploy() {
  let kind = "Topology file";
  ask({
    title: "Deploy",
    verb: "Deploy",
    body: (redraw) => [
      segments(Object.keys(KINDS), kind, (choice) => {
        kind = choice;
        redraw();
      }),
      h("div.fields", { key: kind }, KINDS[kind].fields()),
    ],
    change: (form, signal) => deploy(kind, form, signal),
  });
}
