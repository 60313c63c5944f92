// Requests that outlast a bad network, and a server that is down for a while.

export const changes = new EventTarget();
const failing = new Map(); // the last HTTP status of each request that is being tried again; 0 if no reply came

// Why requests are failing: "offline", "server" or "".
export const trouble = () => (!failing.size ? "" : [...failing.values()].includes(0) ? "offline" : "server");
export const troubleStatus = () => Math.max(...failing.values());

// Resolves to {status, headers, body} once the server has given a verdict. All our requests are safe to repeat.
// It resolves to {} if it has failed and `isWanted` says no.
export async function request(method, url, json, { read = (reply) => reply.json(), isWanted = () => true } = {}) {
  const own = Symbol();
  for (let tries = 0; ; tries += 1) {
    const reply = tries && !isWanted() ? {} : await attempt(method, url, json, read).catch(() => ({ status: 0, again: true }));
    if (reply.again) failing.set(own, reply.status);
    if (reply.again || failing.delete(own)) changes.dispatchEvent(new Event("change"));
    if (!reply.again) return reply;
    await pause(Math.min(500 * 2 ** tries, 5000));
  }
}

async function attempt(method, url, json, read) {
  const reply = await fetch(`${url}?as=${document.body.dataset.labeler}`, {
    method,
    headers: json ? { "Content-Type": "application/json" } : {},
    body: json && JSON.stringify(json),
    keepalive: method === "PUT", // the last vote still goes out if the tab is closed
    referrerPolicy: "origin", // under the page's own policy, some browsers would not name the origin
    signal: AbortSignal.timeout(30000),
  });
  const { status, headers, ok } = reply;
  // Our refusals are JSON. A proxy's says nothing about the link, the vote or the item.
  const isOurs = ok || headers.get("Content-Type") === "application/json";
  if (!isOurs || status >= 500 || status === 408 || status === 429) return { status, again: true };
  return { status, headers, body: ok ? await read(reply) : null };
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
