// Talking to the server from the owner's pages, and showing what came of it.

const notice = document.getElementById("notice");
const outcome = document.getElementById("outcome");

export class Refusal extends Error {}

// `body` is a file, or else goes as JSON.
export async function send(path, body, method = "POST") {
  const json = body instanceof Blob ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body ?? {}) };
  const reply = await fetch(`/api/v1/${path}`, { method, body, ...json });
  if (!reply.ok) throw new Refusal((await reply.json()).detail);
  return reply.status === 204 ? null : reply.json();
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
    warn(error instanceof Refusal ? error.message : "That did not reach the server. Try it again.");
    return false;
  }
}
