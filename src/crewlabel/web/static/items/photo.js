// Shows a photo, which is loaded in full first.

import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.photo = async (body) => {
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
};
