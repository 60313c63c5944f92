// Opens the dialogs of the labeling page: the enlarged photo, and the instructions.

import { element, paragraph } from "./elements.js";
import { request } from "./http.js";
import { loadItem } from "./items.js";
import { apiUrl } from "./urls.js";

const [zoomed, instructions, guide] = ["zoomed", "instructions", "guide"].map((id) => document.getElementById(id));
const ZOOM = 2.5;

// Shows a photo enlarged, centred on the point (`x`, `y`), whose coordinates run from 0 to 1.
export function zoom(photo, x = 0.5, y = 0.5) {
  const frame = zoomed.querySelector("div");
  const scale = ZOOM * Math.min(innerWidth / photo.naturalWidth, innerHeight / photo.naturalHeight);
  const large = element("canvas", { width: photo.naturalWidth, height: photo.naturalHeight });
  large.getContext("2d").drawImage(photo, 0, 0);
  large.style.width = `${scale * photo.naturalWidth}px`;
  frame.replaceChildren(large);
  zoomed.showModal();
  frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
}

// Shows the instructions and examples. They are fetched each time, since the owner may have changed them.
export async function showInstructions(changed = false) {
  document.getElementById("instructions-title").textContent = changed ? "The instructions have changed" : "Instructions";
  if (!instructions.open) instructions.showModal();
  const { body } = await request("GET", apiUrl("instructions"));
  if (!body) return;
  const examples = body.examples.map((example) => {
    const figure = element("figure", {}, element("figcaption", {}, example.label));
    loadItem(example).then((item) => item && figure.prepend(Object.assign(item, { alt: `An example of ${example.label}` })));
    return figure;
  });
  guide.replaceChildren(paragraph(body.text || "Choose the class that fits each item best.", "prose"));
  if (examples.length) guide.append(element("h2", {}, "Examples"), element("div", { className: "examples" }, ...examples));
}

zoomed.addEventListener("click", () => zoomed.close());
for (const [dialog, key] of [[zoomed, "z"], [instructions, "h"]]) {
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== key || event.repeat) return;
    event.stopPropagation();
    event.preventDefault();
    dialog.close();
  });
}
