// Talking to the server from the owner's pages, and showing what came of it.

import { apiUrl } from "../urls.js";

const notice = document.getElementById("notice");
const outcome = document.getElementById("outcome");

export class Refusal extends Error {}

// `body` is a file, or else goes as JSON.
export async function send(path, body, method = "POST") {
  const json = body instanceof Blob ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body ?? {}) };
  const reply = await fetch(apiUrl(path), { method, body, referrerPolicy: "origin", ...json });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  const { detail, question } = await reply.json().catch(() => ({}));
  throw Object.assign(new Refusal(detail ?? withoutDetail(reply)), { question });
}

// Our own refusals say what is wrong. Any other comes from a proxy on the way, or is a fault of the server.
function withoutDetail({ status, statusText }) {
  const code = `${status} ${statusText}`.trim();
  if (status === 413) return `A proxy in front of the server refused this as too large (${code}). Send less at once, or have its limit raised; in nginx that is client_max_body_size.`;
  if (status === 502 || status === 503) return `A proxy answered that the server behind it is down (${code}). Check that it is running, and try again.`;
  if (status === 504) return `A proxy gave up waiting for the server (${code}). The server may still finish this, so look before you try again.`;
  if (status === 500) return `The server failed (${code}). Its log says why.`;
  return `A proxy in front of the server refused this (${code}). Ask whoever runs it.`;
}

export function tell(...nodes) {
  outcome.replaceChildren(...nodes);
}

export function warn(text) {
  if (notice.textContent !== text) notice.textContent = text;
}

// Runs `work`, and shows why if it fails. Resolves to whether it went through.
export async function attempt(work) {
  warn("");
  tell();
  try {
    await work();
    return true;
  } catch (error) {
    tell();
    warn(error instanceof Refusal ? error.message : "No reply came from the server. Check the connection, and look whether it went through before you try again.");
    return false;
  }
}
