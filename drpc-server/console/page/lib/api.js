// The admin services, under /api/v1. Their messages are in protos/drpc/v1, and 64-bit numbers come as strings.
import { send } from "./http.js";
import { signOut, token } from "./session.js";

// stream("Admin.Logs", [request]) gives all the replies.
export async function stream(method, requests, signal) {
  try {
    const text = await send(`api/v1/drpc.v1.${method.replace(".", "/")}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" },
      body: requests.map((request) => JSON.stringify(request)).join("\n"),
      signal,
    });
    return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  } catch (error) {
    if (error.status === 401) signOut();
    throw error;
  }
}

export async function rpc(method, request = {}, signal = undefined) {
  return (await stream(method, [request], signal))[0];
}

// Waits for each promise of an object.
export async function gather(promises) {
  const values = await Promise.all(Object.values(promises));
  return Object.fromEntries(Object.keys(promises).map((name, index) => [name, values[index]]));
}

// A Blob, as a `bytes` field takes it.
export function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
