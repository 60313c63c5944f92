// Opens the labeling page's dialogs: the instructions, and the question for a note.

import { element } from "./elements.js";
import { request } from "./http.js";
import { loadItem } from "./items.js";
import { textElement } from "./parts.js";
import { apiUrl } from "./urls.js";

const [instructions, guide] = ["instructions", "guide"].map((id) => document.getElementById(id));

// Shows the instructions and examples. They are fetched each time, since the owner may have changed them.
export async function showInstructions(changed = false) {
  document.getElementById("instructions-title").textContent = changed ? "The instructions have changed" : "Instructions";
  if (!instructions.open) instructions.showModal();
  const { body } = await request("GET", apiUrl("instructions"));
  if (!body) return guide.replaceChildren();
  const examples = body.examples.map((example) => {
    const figure = element("figure", {}, element("figcaption", { dir: "auto" }, example.label));
    loadItem(example).then((item) => item && figure.prepend(Object.assign(item, { alt: `An example of ${example.label}` })));
    return figure;
  });
  guide.replaceChildren(textElement({ text: body.text || "Choose the class that fits each item best.", html: body.html }));
  if (examples.length) guide.append(element("h2", {}, "Examples"), element("div", { className: "examples" }, ...examples));
}

instructions.addEventListener("close", () => guide.querySelectorAll("audio, video").forEach((player) => player.pause()));
instructions.addEventListener("keydown", (event) => {
  if (event.key !== "h" || event.repeat) return;
  event.stopPropagation();
  event.preventDefault();
  instructions.close();
});

// Asks what an item is that has none of the classes. Resolves to the note, or to null if the labeler backs out.
export function askForNote() {
  const [dialog, field] = ["note", "note-text"].map((id) => document.getElementById(id));
  dialog.returnValue = field.value = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue ? field.value : null), { once: true }));
}
