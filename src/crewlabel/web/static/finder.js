// Provides type-ahead search for a question that has too many classes to give each a key.

import { element } from "./elements.js";

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[_-]/g, " ").toLowerCase().trim();

// The search field of one question, which filters and orders its class buttons.
export class Finder {
  #input;
  #buttons;
  #chosen;
  #described;
  #headings;
  #matches = [];
  #at = 0;

  constructor(group) {
    this.#input = group.querySelector("input");
    this.#buttons = [...group.querySelectorAll("[data-answer]")];
    this.#chosen = group.querySelector(".chosen");
    this.#described = group.querySelector(".described");
    this.#headings = group.querySelectorAll(".group");
    this.#input.addEventListener("input", () => this.#filter());
  }

  // Focuses the search field, except on a touch screen, where the keyboard would cover the item.
  focus() {
    if (matchMedia("(hover: hover)").matches) this.#input.focus({ preventScroll: true });
  }

  // Empties the search field and lists the chosen classes. Call it whenever the choice has changed: among so many
  // buttons, the pressed ones may be out of sight.
  clear() {
    const pressed = this.#buttons.filter((button) => button.ariaPressed === "true");
    if (this.#chosen) this.#chosen.textContent = pressed.length ? `Chosen: ${pressed.map((button) => button.dataset.answer).join(", ")}` : "";
    this.#input.value = "";
    this.#filter();
  }

  // Gives digits as keys to these buttons alone. A digit that begins a word of a class's name is left for typing that.
  giveKeys(keyed) {
    const digits = [..."123456789"].filter((digit) => !this.#buttons.some(({ dataset }) => ` ${plain(dataset.answer)}`.includes(` ${digit}`)));
    for (const button of this.#buttons.filter(({ dataset }) => !dataset.role)) {
      const key = digits[keyed.indexOf(button)];
      button.querySelector("kbd")?.remove();
      button.ariaKeyShortcuts = key ?? null;
      if (key) button.prepend(element("kbd", { ariaHidden: true }, key));
    }
  }

  // Handles a key press, and returns whether the search field used it.
  press({ key, target }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (target !== this.#input) {
      if (key.length === 1 && key !== " ") this.#input.focus(); // and the character goes in
      return false;
    }
    if (step && this.#matches.length) this.#mark((this.#at + step + this.#matches.length) % this.#matches.length);
    if (key !== "Enter" || !this.#input.value) return Boolean(step);
    this.#matches[this.#at]?.click();
    return true;
  }

  #filter() {
    const typed = plain(this.#input.value);
    const rank = (button) => {
      const name = plain(button.dataset.answer);
      const about = plain(` ${button.dataset.group ?? ""} ${button.dataset.description ?? ""}`);
      return [name === typed, name.startsWith(typed), name.includes(` ${typed}`), name.includes(typed), ` ${about}`.includes(` ${typed}`)].indexOf(true);
    };
    for (const heading of this.#headings) heading.hidden = Boolean(typed);
    for (const button of this.#buttons) {
      button.hidden = rank(button) < 0;
      button.style.order = typed ? rank(button) : "";
    }
    this.#matches = typed ? this.#buttons.filter((button) => !button.hidden).sort((a, b) => rank(a) - rank(b)) : [];
    this.#mark(0);
  }

  #mark(at) {
    const best = this.#matches[(this.#at = at)];
    for (const button of this.#buttons) button.classList.toggle("best", button === best);
    if (this.#described) this.#described.textContent = best?.dataset.description ?? "";
    best?.scrollIntoView({ block: "nearest" });
    document.getElementById("match").textContent = this.#input.value ? (best?.dataset.answer ?? "No class matches") : "";
  }
}
