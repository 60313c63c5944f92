// Holds the fields of the written questions in templates/answering.html.

export class WrittenFields {
  #all = [...document.querySelectorAll("[data-written]")];

  // Calls onInput() whenever a text changes, and onEnter() when the labeler ends one with Enter.
  constructor(onInput, onEnter) {
    for (const box of this.#all) {
      field(box).addEventListener("input", onInput);
      field(box).addEventListener("keydown", (event) => {
        if (event.key === "Escape") field(box).blur();
        if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
        event.preventDefault();
        const later = this.#shown[this.#shown.indexOf(box) + 1];
        if (later) field(later).focus();
        else if (!event.repeat) onEnter();
      });
    }
  }

  get #shown() {
    return this.#all.filter((box) => !box.hidden);
  }

  get areShown() {
    return this.#shown.length > 0;
  }

  // Whether every required text is there.
  get complete() {
    return this.#shown.every((box) => !field(box).required || field(box).value.trim());
  }

  // The texts by question. One that is not asked, given the other answers, is empty.
  get texts() {
    return Object.fromEntries(this.#all.map((box) => [box.dataset.written, box.hidden ? "" : field(box).value.trim()]));
  }

  has(name) {
    return this.#all.some((box) => box.dataset.written === name);
  }

  // Empties the fields, or shows the texts among these answers.
  reset(answers) {
    for (const box of this.#all) field(box).value = answers[box.dataset.written] ?? "";
    if (document.activeElement.matches("textarea")) document.activeElement.blur();
  }

  // Shows the fields whose condition `isMet`.
  applyConditions(isMet) {
    for (const box of this.#all) box.hidden = !isMet(box);
  }

  // Moves to the first empty field, and returns whether there is one. On a touch screen, the keyboard would cover the
  // item, so it comes up only for a required text.
  offerEmpty() {
    const empty = this.#shown.map(field).find((each) => !each.value.trim());
    if (empty?.required || matchMedia("(hover: hover)").matches) empty?.focus();
    return Boolean(empty);
  }
}

const field = (box) => box.querySelector("textarea");
