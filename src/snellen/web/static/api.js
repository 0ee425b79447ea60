// Talks to the local server.
"use strict";

/** GETs JSON, or POSTs `body` as JSON. A failure is thrown with a message that can be shown. */
async function api(path, body) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Error("The server doesn't answer. Is it still running in your terminal?");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const message = reply?.error ?? `The server failed (${response.status}). Its terminal says why.`;
  throw Object.assign(new Error(message), { status: response.status });
}
