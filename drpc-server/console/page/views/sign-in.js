import { h } from "../lib/dom.js";
import { signIn } from "../lib/session.js";
import { field } from "../parts/fields.js";
import { problem } from "../parts/notices.js";
import { brand } from "../parts/shell.js";

export function signInView(screen, refusal) {
  async function onsubmit(event) {
    event.preventDefault();
    refusal = await signIn(event.target.elements.token.value.trim()).catch((error) => error.message);
    screen.redraw();
  }

  return {
    title: "Sign in",
    draw: () =>
      h("form.card.sign-in", { onsubmit },
        brand(),
        h("h1", "Sign in"),
        h("p", "Run ", h("code", "drpc console"), ", or paste the token from ", h("code", "admin.token"),
          " in the server’s data folder."),
        !isSecureContext && problem("This page has no TLS, so the token would cross the network in the clear."),
        field("Admin token", h("input", { name: "token", type: "password", autocomplete: "off", required: true })),
        refusal && problem(refusal),
        h("button.primary", "Sign in")),
  };
}
