// The admin token, which this tab alone keeps. It is no cookie, as cookies go to every port of a host.
import { send } from "./http.js";

const KEY = "drpc-token";
let changed = () => {};

export const token = () => sessionStorage.getItem(KEY);

export function onSessionChange(listener) {
  changed = listener;
}

export function signOut() {
  if (!token()) return;
  sessionStorage.removeItem(KEY);
  changed();
}

export async function signIn(candidate) {
  if (!/^[!-~]+$/.test(candidate)) throw new Error("A token is printable ASCII, with no space.");
  await send("api/v1", { headers: { Authorization: `Bearer ${candidate}` } });
  sessionStorage.setItem(KEY, candidate);
  changed();
}

// Exchanges the ticket in the address, if there is one. Gives the reason if that fails.
export async function redeemTicket() {
  const ticket = /^#ticket=(.*)/.exec(location.hash)?.[1];
  if (ticket === undefined) return null;
  history.replaceState(null, "", "#/");
  try {
    sessionStorage.setItem(KEY, await send("sign-in", { method: "POST", body: ticket }));
    return null;
  } catch (error) {
    return error.message;
  }
}
