// Keeps with a photo's or a clip's element the columns that the owner shows under it, which come in a header.

import { element } from "./elements.js";
import { partsElement } from "./parts.js";
import { ITEM_WIDGETS } from "./widgets.js";

// Resolves to the element of an item, or to null if it cannot be shown.
export async function itemElement(kind, body, headers) {
  const shown = await ITEM_WIDGETS[kind](body);
  const bytes = Uint8Array.from(atob(headers.get("Crewlabel-Caption") ?? ""), (each) => each.charCodeAt(0));
  if (shown && bytes.length) shown.dataset.caption = new TextDecoder().decode(bytes);
  return shown;
}

// Returns the item's element, followed by its caption if it has one.
export function withCaption(shown) {
  const { caption } = shown.dataset;
  return caption ? [shown, element("div", { className: "caption" }, partsElement(JSON.parse(caption)))] : [shown];
}
