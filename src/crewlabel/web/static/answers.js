// The answer buttons of templates/answering.html: turns keys, typing and taps into one set of answers.

import { Finder } from "./finder.js";

const DOUBLE_CLICK_MILLISECONDS = 250;

export class AnswerPanel {
  #groups = [...document.querySelectorAll("[data-question].question")];
  #next = document.getElementById("next");
  #finders = new Map();
  #active;
  #enabled = false;
  #answeredAt = 0;
  #instant; // whether the last choice sends the answers

  // onAnswers({question: class or [classes]}) hears them once every question has its answer.
  constructor(onAnswers, preset = {}) {
    this.onAnswers = onAnswers;
    const single = this.#groups.every((group) => !isMultiple(group));
    this.#instant = single && (this.#groups.length === 1 || !this.#next);
    for (const group of this.#groups) {
      if (group.querySelector("input")) this.#finders.set(group, new Finder(group));
      group.addEventListener("click", (event) => this.#clicked(group, event));
    }
    this.#next?.addEventListener("click", (event) => this.#isEcho(event) || this.#send());
    this.reset(preset);
  }

  reset(preset = {}) {
    for (const group of this.#groups) {
      const chosen = [preset[group.dataset.question]].flat();
      const toggles = this.#groups.length > 1 || this.#next;
      for (const button of buttons(group)) button.ariaPressed = toggles ? chosen.includes(button.dataset.answer) : null;
    }
    this.#activate(this.#groups[0]);
  }

  set enabled(enabled) {
    this.#enabled = enabled;
    for (const group of this.#groups) for (const button of buttons(group)) button.disabled = !enabled;
    if (this.#next) this.#next.disabled = !enabled || !this.#complete;
  }

  // Returns whether the key was ours.
  press(event) {
    const step = { PageDown: 1, PageUp: -1 }[event.key];
    if (step) this.#activate(this.#groups.at((this.#groups.indexOf(this.#active) + step) % this.#groups.length));
    if (step || this.#finders.get(this.#active)?.press(event)) return true;
    // Enter belongs to a button or link that was reached by keyboard. A grid's tiles are selected with Space.
    const focused = event.target.closest("a, button:not(.grid *)");
    const keyed = buttons(this.#active).find((each) => each.ariaKeyShortcuts === event.key.toLowerCase());
    if (keyed) focused?.blur();
    const button = event.key === "Enter" && !focused ? this.#next : keyed;
    button?.click();
    return Boolean(button);
  }

  get #complete() {
    return this.#groups.every((group) => isMultiple(group) || pressed(group).length);
  }

  #clicked(group, event) {
    const button = event.target.closest("[data-answer]");
    if (!button) return this.#activate(group, false);
    if (this.#isEcho(event)) return;
    this.#finders.get(group)?.clear();
    if (isMultiple(group)) button.ariaPressed = button.ariaPressed !== "true";
    else for (const each of buttons(group)) each.ariaPressed = each === button;
    if (this.#instant && this.#complete) return this.#send();
    const later = this.#groups.slice(this.#groups.indexOf(group) + 1);
    const open = this.#groups.find((each) => !isMultiple(each) && !pressed(each).length);
    this.#activate(isMultiple(group) ? group : (later[0] ?? open ?? group));
  }

  // The second half of a double click would answer an item that nobody has seen yet.
  #isEcho(event) {
    return event.detail > 1 && Date.now() - this.#answeredAt < DOUBLE_CLICK_MILLISECONDS;
  }

  #send() {
    const answers = this.#groups.map((group) => [group.dataset.question, isMultiple(group) ? pressed(group) : pressed(group)[0]]);
    this.#answeredAt = Date.now();
    this.reset();
    this.onAnswers(Object.fromEntries(answers));
  }

  #activate(group, focus = true) {
    this.#active = group;
    for (const each of this.#groups) each.classList.toggle("active", each === group);
    if (document.activeElement.matches("input") && !group.contains(document.activeElement)) document.activeElement.blur();
    if (focus) this.#finders.get(group)?.focus();
    group.scrollIntoView({ block: "nearest" });
    this.enabled = this.#enabled;
  }
}

const buttons = (group) => [...group.querySelectorAll("[data-answer]")];
const pressed = (group) => buttons(group).filter((button) => button.ariaPressed === "true").map((button) => button.dataset.answer);
const isMultiple = (group) => "multiple" in group.dataset;

// Sends each key to the first that wants it: `first`, a command button, then the panel.
export function listenToKeys(panel, first = () => false) {
  const typed = Boolean(document.querySelector(".typed")); // then bare letters spell classes, and commands need Alt
  // A button that was clicked would keep the focus, and take the next Enter.
  addEventListener("click", ({ target, detail }) => detail && target.closest("footer button, header button")?.blur());
  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]")) return;
    // A held key must not answer item after item.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (!(event.target.matches("input") && event.target.value) && first(event)) return event.preventDefault();
    if ((event.repeat && !event.key.startsWith("Arrow")) || event.ctrlKey || event.metaKey) return;
    const letter = event.altKey ? event.code.replace("Key", "") : typed ? "" : event.key.replace("Backspace", "u");
    const command = document.querySelector(`[data-command="${CSS.escape(letter.toLowerCase())}"]`);
    command?.click();
    if (command || (!event.altKey && panel.press(event))) event.preventDefault();
  });
}
