// Tracks what the owner has typed or chosen in a page's forms and has not sent yet.

const controls = (form) => [...form.elements].filter((field) => field.name && field.type !== "hidden");

// Returns whether a field differs from the value that the server drew it with.
export function isEdited(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return field.value !== field.defaultValue;
}

// Returns a form's current values, by field.
export const valuesOf = (form) => new Map(controls(form).map((field) => [field, field.value]));

// Copies the edits from one drawing of a page to the next, apart from those whose values were `sent`.
export function carryEdits(old, fresh, sent = new Map()) {
  const freshForms = [...fresh.querySelectorAll("form")];
  old.querySelectorAll("form").forEach((form, at) => {
    const id = form.getAttribute("id");
    const same = id ? freshForms.find((each) => each.getAttribute("id") === id) : freshForms[at];
    const twins = same ? controls(same) : [];
    for (const field of controls(form)) {
      if (sent.has(field) ? sent.get(field) === field.value : !isEdited(field)) continue;
      const twin = twins.find((each) => each.name === field.name && (field.type !== "checkbox" || each.value === field.value));
      const property = { file: "files", checkbox: "checked" }[field.type] ?? "value";
      const isOffered = !twin?.options || [...twin.options].some((option) => option.value === field.value);
      if (twin && isOffered) twin[property] = field[property];
    }
  });
  for (const { id } of old.querySelectorAll("details[id][open]")) fresh.querySelector(`#${id}`)?.toggleAttribute("open", true);
}

// Returns the names of the forms that hold unsaved edits.
export const unsavedForms = () =>
  [...document.querySelectorAll("form[data-name]")].filter((form) => controls(form).some(isEdited)).map((form) => form.dataset.name);
