// Loads items ahead of time, into elements that can be shown at once.

import { request } from "./http.js";
import { ITEM_WIDGETS } from "./widgets.js";

// Fetches a lease's item, and resolves to its element, or to null if it cannot be shown.
export async function loadItem(lease, isWanted) {
  const { body } = await request("GET", lease.url, undefined, { read: (reply) => reply.blob(), isWanted });
  return body ? ITEM_WIDGETS[lease.kind](body) : null;
}
