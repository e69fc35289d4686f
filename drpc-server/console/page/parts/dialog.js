// Asks before a change, and tells how it went.
import { h, render } from "../lib/dom.js";
import { announceChange } from "../lib/screen.js";
import { problem } from "./notices.js";

const TOAST_MS = 6000;

function toast(text, tone = "") {
  const note = Object.assign(document.createElement("div"), { className: `toast ${tone}`, textContent: text });
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

// `change()` gives the words for what it has done.
export async function act(change) {
  await change().then(toast, (error) => toast(error.message, "bad"));
  announceChange();
}

// `body(redraw)` gives the dialog's content. `change(formData, signal)` is as for `act`; if it fails, the dialog stays
// open with the cause, and closing the dialog aborts it.
export function ask({ title, verb, danger = false, body, change }) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const closed = new AbortController();
  let [busy, error] = [false, null];

  async function onsubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    [busy, error] = [true, null];
    redraw();
    try {
      toast(await change(form, closed.signal));
      dialog.close();
      announceChange();
    } catch (thrown) {
      [busy, error] = [false, thrown];
      redraw();
      dialog.scrollTop = dialog.scrollHeight;
    }
  }

  function redraw() {
    render(dialog,
      h("form", { onsubmit },
        h("h2", title),
        h("div.fields", body(redraw)),
        error && problem(error.message),
        h("footer",
          h("button", { type: "button", onclick: () => dialog.close() }, "Close"),
          h("button", { class: danger ? "danger" : "primary", disabled: busy }, busy ? "Working…" : verb))));
  }

  dialog.ariaLabel = title;
  dialog.onclose = () => {
    closed.abort();
    dialog.remove();
  };
  redraw();
  dialog.showModal();
}
