// Keeps the selection on the page Items, and applies actions to it.

import { FORMS, counted, post } from "./forms.js";

const boxes = () => [...document.getElementsByName("items")];
let last; // the position of the box that was clicked last, from which Shift selects a range

function drawSelection() {
  const form = document.getElementById("chosen");
  const count = boxes().filter((box) => box.checked).length;
  if (count || !form?.hasAttribute("data-awaits-labels")) delete document.body.dataset.live;
  if (!form) return;
  const isWholePage = count === boxes().length;
  Object.assign(form.every, { checked: isWholePage, indeterminate: count > 0 && !isWholePage });
  if (form.matching) {
    document.getElementById("whole").hidden = !isWholePage;
    form.matching.checked &&= isWholePage;
  }
  const selected = form.matching?.checked ? Number(form.dataset.count) : count;
  // These make the present labels the owner's, which only those on the page can be.
  for (const button of form.querySelectorAll("[value=confirm], [value=add-class], [value=drop-class]")) button.disabled = !!form.matching?.checked;
  document.getElementById("selected").textContent = selected ? `${selected.toLocaleString("en")} selected` : "Select all";
}

addEventListener("click", ({ target, shiftKey }) => {
  const at = boxes().indexOf(target);
  if (target.id === "every") for (const box of boxes()) box.checked = target.checked;
  if (at >= 0 && shiftKey && last >= 0) for (const box of boxes().slice(Math.min(at, last), Math.max(at, last) + 1)) box.checked = target.checked;
  if (at >= 0) last = at;
  if (target.type === "checkbox") drawSelection();
});

// A choice by mouse or touch filters at once. With the keyboard, each arrow would count as a choice, so Filter does it.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true));
addEventListener("keydown", () => (byPointer = false));
addEventListener("change", ({ target }) => byPointer && target.matches("#filter select:not([name=column])") && target.form.requestSubmit());
addEventListener("redrawn", drawSelection);

FORMS.chosen = async (form, { value: action }) => {
  const { question, filter, count } = form.dataset;
  const label = ["label", "add-class", "drop-class", "example"].includes(action) ? form.to.value : null;
  const isAll = form.matching?.checked;
  if (isAll && !confirm(`Change all ${counted(Number(count), "item")}, also those that you have not seen? You can undo it.`)) return;
  const chosen = boxes().filter((box) => box.checked);
  const seen = Object.fromEntries(chosen.map((box) => [box.value, JSON.parse(box.dataset.label)]));
  const which = isAll ? { filter: JSON.parse(filter), seen: Number(count) } : { items: chosen.map((box) => box.value), seen };
  await post("actions", { action, label, question, ...which });
};
drawSelection();
