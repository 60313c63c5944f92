// Sends requests, and retries them through a bad network or while the server is down.

// Fires "change" whenever a request fails or stops failing.
export const changes = new EventTarget();
const failing = new Map(); // the last HTTP status of each request that is being tried again; 0 if no reply came

// Returns why requests are failing: "offline", "server", or "" if none is.
export const trouble = () => (!failing.size ? "" : [...failing.values()].includes(0) ? "offline" : "server");
// Returns the highest HTTP status among the failing requests.
export const troubleStatus = () => Math.max(...failing.values());

// Sends a request until the server accepts or refuses it, and resolves to {status, headers, body}.
// Resolves to {} if an attempt has failed and `isWanted` returns false. All our requests are safe to repeat.
export async function request(method, url, json, { read = (reply) => reply.json(), accept = "*/*", isWanted = /** @returns {boolean} */ () => true } = {}) {
  const own = Symbol();
  for (let tries = 0; ; tries += 1) {
    const reply = tries && !isWanted() ? {} : await attempt(method, url, json, read, accept).catch(() => ({ status: 0, again: true }));
    if (reply.again) failing.set(own, reply.status);
    if (reply.again || failing.delete(own)) changes.dispatchEvent(new Event("change"));
    if (!reply.again) return reply;
    await pause(Math.min(500 * 2 ** tries, 5000));
  }
}

// Sends a request once. The result has `again` set if it should be retried.
async function attempt(method, url, json, read, accept) {
  const reply = await fetch(`${url}?as=${document.body.dataset.labeler}`, {
    method,
    headers: { Accept: accept, ...(json && { "Content-Type": "application/json" }) },
    body: json && JSON.stringify(json),
    keepalive: method === "PUT", // the last vote still goes out if the tab is closed
    referrerPolicy: "origin", // under the page's own policy, some browsers would not name the origin
    signal: abortAfter(30000),
  });
  const { status, headers, ok } = reply;
  // Our own errors are JSON. A proxy's error says nothing about the link, the vote or the item, so it is retried.
  const isOurs = ok || headers.get("Content-Type") === "application/json";
  if (!isOurs || status >= 500 || status === 408 || status === 429) return { status, again: true };
  return { status, headers, body: ok ? await read(reply) : null };
}

// Returns a signal that ends a request after this time. Safari has no AbortSignal.timeout before version 16.
export function abortAfter(milliseconds) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), milliseconds);
  return controller.signal;
}

// Resolves after this time, or as soon as the browser is back online.
function pause(milliseconds) {
  return new Promise((resolve) => {
    const done = () => {
      removeEventListener("online", done);
      resolve(undefined);
    };
    addEventListener("online", done);
    setTimeout(done, milliseconds);
  });
}
