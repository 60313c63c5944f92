// Loading an item ahead of time, into an element that can be shown at once.

import { request } from "./http.js";

// Resolves to null if the item cannot be shown.
export async function loadItem(lease, isWanted) {
  const { body } = await request("GET", lease.url, undefined, { read: (reply) => reply.blob(), isWanted });
  if (!body) return null;
  if (lease.kind === "text") return paragraph(await body.text(), "text");
  if (lease.kind === "row") return valuesTable(await body.text());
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

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const paragraph = (text, className) => element("p", { className }, text);

function valuesTable(text) {
  const pairs = text.trim().split("\n").map((line) => line.split("\t"));
  const table = element("table", { className: "values", ariaLabel: "The item's features, by number" });
  while (pairs.length) {
    const some = pairs.splice(0, 8);
    table.append(...["th", "td"].map((tag, at) => element("tr", {}, ...some.map((pair) => element(tag, {}, pair[at])))));
  }
  return table;
}
