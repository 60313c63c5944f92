// Loading an item ahead of time, into an element that can be shown at once.

import { request } from "./http.js";
import { ITEM_WIDGETS } from "./widgets.js";

// Resolves to null if the item cannot be shown.
export async function loadItem(lease, isWanted) {
  const { body } = await request("GET", lease.url, undefined, { read: (reply) => reply.blob(), isWanted });
  return body ? ITEM_WIDGETS[lease.kind](body) : null;
}
