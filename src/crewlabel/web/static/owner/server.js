// Sends requests from the owner's pages, and shows their outcome.

import { paragraph } from "../elements.js";
import { apiUrl } from "../urls.js";

const NEXT = "crewlabel/outcome";
const notice = document.getElementById("notice");
const outcome = document.getElementById("outcome");

// An error whose message is fit to show to the owner.
export class Refusal extends Error {}

// Sends a request to the API, and resolves to its reply or throws a Refusal. `body` is a file, or else goes as JSON.
export async function send(path, body, method = "POST") {
  const json = body instanceof Blob || method === "GET" ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body ?? {}) };
  const reply = await fetch(apiUrl(path), { method, body, referrerPolicy: "origin", ...json });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  const { detail, error } = await reply.json().catch(() => ({}));
  const question = error?.type === "Unconfirmed" ? error.cause : undefined;
  throw Object.assign(new Refusal(detail ?? withoutDetail(reply)), { question, code: error?.code, details: error?.details });
}

// Returns a message for an error reply that has none of ours, and so comes from a proxy or a fault of the server.
function withoutDetail({ status, statusText }) {
  const code = `${status} ${statusText}`.trim();
  if (status === 413) return `A proxy in front of the server refused this as too large (${code}). Send less at once, or have its limit raised; in nginx that is client_max_body_size.`;
  if (status === 502 || status === 503) return `A proxy answered that the server behind it is down (${code}). Check that it is running, and try again.`;
  if (status === 504) return `A proxy gave up waiting for the server (${code}). The server may still finish this, so look before you try again.`;
  if (status === 500) return `The server failed (${code}). Its log says why.`;
  return `A proxy in front of the server refused this (${code}). Ask whoever runs it.`;
}

// Shows these nodes as the outcome of the last action.
export function tell(...nodes) {
  outcome.replaceChildren(...nodes);
}

// Shows a warning, or clears it if the text is empty.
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
    markInvalid(document.getElementById(`set-${error.details?.setting?.replaceAll("_", "-")}`));
    warn(error instanceof Refusal ? error.message : "No reply came from the server. Check the connection, and look whether it went through before you try again.");
    return false;
  }
}

function markInvalid(field) {
  if (!field) return;
  field.ariaInvalid = true;
  field.addEventListener("input", () => (field.ariaInvalid = null), { once: true });
  field.focus();
}

// Shows these lines as the outcome on the next page that this tab loads.
export function tellNext(lines) {
  sessionStorage.setItem(NEXT, JSON.stringify(lines));
}

tell(...JSON.parse(sessionStorage.getItem(NEXT) ?? "[]").map((text) => paragraph(text, "")));
sessionStorage.removeItem(NEXT);
document.getElementById("dismiss").addEventListener("click", () => {
  tell();
  warn("");
});
