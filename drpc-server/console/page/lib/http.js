// Gives a response's text, or throws an Error with the server's message and its `status`, which is 0 with no answer.
// Paths are relative, so that a proxy may serve the console under a prefix.
export async function send(path, options) {
  let response, text;
  try {
    response = await fetch(path, options);
    text = await response.text();
  } catch {
    throw Object.assign(new Error("The server cannot be reached."), { status: 0 });
  }
  if (response.ok) return text;
  const ours = response.headers.get("Content-Type") === "application/json";
  const message = (ours && JSON.parse(text).errorMessage) || `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
