// Requests that outlast a bad network.

export const trouble = new EventTarget();
let failing = 0;

export const offline = () => failing > 0;

// Resolves to {status, headers, body} once the server has given a verdict. All our requests are safe to repeat.
export async function request(method, url, json, read = (reply) => reply.json()) {
  for (let tries = 0; ; tries += 1) {
    const verdict = await attempt(method, url, json, read).catch(() => null);
    if (verdict ? tries > 0 : tries === 0) {
      failing += verdict ? -1 : 1;
      trouble.dispatchEvent(new Event("change"));
    }
    if (verdict) return verdict;
    await pause(Math.min(500 * 2 ** tries, 5000));
  }
}

async function attempt(method, url, json, read) {
  const reply = await fetch(`${url}?as=${document.body.dataset.labeler}`, {
    method,
    headers: json ? { "Content-Type": "application/json" } : {},
    body: json && JSON.stringify(json),
    keepalive: method === "PUT", // the last vote still goes out if the tab is closed
    signal: AbortSignal.timeout(30000),
  });
  if (reply.status >= 500 || reply.status === 408 || reply.status === 429) return null;
  return { status: reply.status, headers: reply.headers, body: reply.ok ? await read(reply) : null };
}

function pause(milliseconds) {
  return new Promise((resolve) => {
    const done = () => {
      removeEventListener("online", done);
      resolve();
    };
    addEventListener("online", done);
    setTimeout(done, milliseconds);
  });
}
