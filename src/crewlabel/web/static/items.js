// Loading an item ahead of time, into an element that can be shown at once.

import { request } from "./http.js";

// Resolves to null if the item cannot be shown.
export async function loadItem(lease) {
  const { body } = await request("GET", lease.url, undefined, (reply) => reply.blob());
  if (!body) return null;
  if (lease.kind !== "photo") return paragraph(await body.text(), "text");
  const photo = new Image();
  photo.alt = "The photo to label";
  photo.draggable = false;
  photo.src = URL.createObjectURL(body);
  const loaded = await new Promise((resolve) => {
    photo.onload = () => resolve(true);
    photo.onerror = () => resolve(false);
  });
  URL.revokeObjectURL(photo.src);
  return loaded ? photo : null;
}

export function paragraph(text, className) {
  return Object.assign(document.createElement("p"), { textContent: text, className });
}
