// Loads items ahead of time, into elements that can be shown at once.

import { request } from "./http.js";
import { itemElement } from "./captions.js";
import { PARTS_TYPE } from "./parts.js";

// Fetches a lease's item, and resolves to its element, or to null if it cannot be shown.
export async function loadItem(lease, isWanted) {
  const { body, headers } = await request("GET", lease.url, undefined, { read: (reply) => reply.blob(), accept: `${PARTS_TYPE}, */*`, isWanted });
  return body ? itemElement(lease.kind, body, headers) : null;
}

// Fetches a lease's photo in its original detail, and resolves to the Blob, or to nothing if the first try fails.
export async function loadOriginal(lease) {
  return (await request("GET", `${lease.url}/zoomed`, undefined, { read: (reply) => reply.blob(), isWanted: () => false })).body;
}
