// Drives the answer buttons of templates/answering.html, turning keys, typing and taps into one set of answers.

import { isSecondClick, noteClick, once } from "./clicks.js";
import { Finder } from "./finder.js";
import { QUESTION_WIDGETS } from "./widgets.js";
import { WrittenFields } from "./writing.js";

const NONE_KEY = "-";
const SEEN_AT_A_GLANCE = 9; // classes, which keep their places whatever is likely

// The buttons of all questions. One question at a time is active, and gets the keys.
export class AnswerPanel {
  #all = [...document.querySelectorAll("[data-question].question")];
  #next = document.getElementById("next");
  #fields = new WrittenFields(() => (this.enabled = this.#enabled), () => this.#next.click());
  #finders = new Map();
  #written = new Map(); // by question, its buttons and headings in the page's own order
  #first;
  #active;
  #enabled = false;
  #preset = false; // whether earlier answers are shown, to be confirmed or changed
  #lacking = []; // the questions that those answers leave open

  // Calls onAnswers({question: class, [classes] or text}) once every question has its answer.
  constructor(onAnswers) {
    this.onAnswers = onAnswers;
    for (const group of this.#all) {
      if (group.querySelector("input")) this.#finders.set(group, new Finder(group));
      this.#written.set(group, [...group.querySelector(".classes").children]);
      group.addEventListener("click", (event) => this.#clicked(group, event));
    }
    this.#next?.addEventListener("click", once(() => this.#send()));
    this.reset();
  }

  // The classes that the page offers, by question.
  get classes() {
    return Object.fromEntries(this.#all.map((group) => [group.dataset.question, buttons(group).map(({ dataset }) => dataset.answer)]));
  }

  // Clears the choices, or shows the answers in `preset`, and activates the first question that they leave open, or
  // else the one named `first`. `likeliest` has by question the classes to put in front.
  reset(preset = {}, first = undefined, likeliest = {}) {
    this.#first = this.#all.find((group) => group.dataset.question === first) ?? this.#all[0];
    this.#preset = Object.keys(preset).some((name) => !this.#fields.has(name));
    this.#fields.reset(preset);
    for (const group of this.#all) {
      const chosen = [preset[group.dataset.question]].flat();
      for (const button of buttons(group)) button.ariaPressed = this.#next ? chosen.includes(button.dataset.answer) : null;
      this.#putFirst(group, likeliest[group.dataset.question] ?? []);
      this.#finders.get(group)?.clear();
    }
    this.#applyConditions();
    this.#lacking = this.#preset ? this.#groups.filter((group) => !(group.dataset.question in preset)) : [];
    this.#activate(this.#lacking[0] ?? (this.#first.hidden ? this.#all[0] : this.#first));
  }

  // Moves these classes in front of a question's others. They keep their keys, or get some where classes are typed.
  #putFirst(group, names) {
    const canMove = !("keepsOrder" in group.dataset) && buttons(group).length > SEEN_AT_A_GLANCE;
    if (!canMove || !(names.length || group.querySelector(".likely"))) return;
    const [list, written] = [group.querySelector(".classes"), this.#written.get(group)];
    const likely = names.flatMap((name) => written.filter(({ dataset }) => dataset.answer === name));
    for (const each of written) each.classList.toggle("likely", likely.includes(each));
    list.replaceChildren(...new Set([...likely, ...written]));
    list.scrollTop = 0;
    this.#finders.get(group)?.giveKeys(likely);
  }

  // Returns whether these answers say of some question that none of its classes fits.
  saysNone(answers) {
    return this.#all.some((group) => buttons(group).some(({ dataset }) => dataset.role && dataset.answer === answers[group.dataset.question]));
  }

  // The questions that are asked, given the answers so far.
  get #groups() {
    return this.#all.filter((group) => !group.hidden);
  }

  #applyConditions() {
    const isMet = ({ dataset }) => {
      const [name, classes] = JSON.parse(dataset.onlyIf) ?? [];
      const earlier = this.#all.find((each) => each.dataset.question === name);
      return !earlier || (!earlier.hidden && pressed(earlier).some((each) => classes.includes(each)));
    };
    for (const group of this.#all) group.hidden = !isMet(group);
    this.#fields.applyConditions(isMet);
  }

  // Returns the classes among these answers in a few words.
  inWords(answers) {
    const chosen = Object.entries(answers).filter(([name]) => !this.#fields.has(name));
    return chosen.map(([, answer]) => [answer].flat().join(", ") || "none").join("; ");
  }

  // Enables or disables the buttons, and brings the Next button up to date.
  set enabled(enabled) {
    this.#enabled = enabled;
    for (const group of this.#all) for (const button of buttons(group)) button.disabled = !enabled;
    if (!this.#next) return;
    this.#next.disabled = !enabled || !this.#complete || !this.#fields.complete;
    const isNeeded = !("optional" in this.#next.dataset) || this.#fields.areShown || this.#groups.some((group) => widget(group).needsNext);
    this.#next.hidden = !isNeeded && !this.#preset;
    this.#next.ariaKeyShortcuts = this.#next.querySelector("kbd").textContent = this.#nextKey;
    this.#next.querySelector("span").hidden = this.#nextKey !== NONE_KEY;
  }

  // Handles a key press, and returns whether the panel used it.
  press(event) {
    const step = this.#groups.length > 1 && { PageDown: 1, PageUp: -1 }[event.key];
    if (step) this.#activate(this.#groups.at((this.#groups.indexOf(this.#active) + step) % this.#groups.length));
    const isOther = event.key === NONE_KEY && !event.target.value && this.#active.querySelector("[data-role]");
    const isNone = event.key === NONE_KEY && this.#nextKey === NONE_KEY && !event.target.value && !isOther;
    if (step || (!isNone && !isOther && this.#finders.get(this.#active)?.press(event))) return true;
    // Enter belongs to a button or link that was reached by keyboard. A grid's tiles are selected with Space.
    const focused = event.target.closest("a, button:not(.grid *)");
    const key = event.target.value ? undefined : event.key.toLowerCase(); // otherwise it goes on with what is typed
    const keyed = buttons(this.#active).find((each) => each.ariaKeyShortcuts?.toLowerCase().split(" ").includes(key) && !event.repeat && (isOther || !each.dataset.role));
    if (keyed) focused?.blur();
    const isNext = isNone || (event.key === "Enter" && this.#nextKey === "Enter" && !focused);
    const button = isNext ? this.#next : keyed;
    button?.click();
    return Boolean(button);
  }

  get #complete() {
    return this.#groups.every(isComplete);
  }

  // Returns the Next button's key. "None of these" has a key of its own, because otherwise one Enter too many would
  // give that answer to the next item, or to a question that has no answer to confirm.
  get #nextKey() {
    const isEmpty = (group) => !group.hidden && !pressed(group).length;
    return this.#complete && (this.#preset ? this.#lacking.some(isEmpty) : this.#groups.every(isEmpty)) ? NONE_KEY : "Enter";
  }

  // Returns whether a click in this group sends the answers. Single-choice questions are sent with their last choice.
  // Where several of them show earlier answers, Next sends them too.
  #isSentBy(group) {
    if (!this.#complete || this.#groups.some((each) => widget(each).needsNext)) return false;
    if (this.#all.length === 1 || (this.#groups.length === 1 && !this.#preset)) return true;
    return "optional" in this.#next.dataset && (!this.#preset || group === this.#groups.at(-1));
  }

  #clicked(group, event) {
    const button = event.target.closest("[data-answer]");
    if (!button) return this.#activate(group, false);
    if (isSecondClick(event)) return;
    widget(group).choose(buttons(group), button);
    this.#finders.get(group)?.clear();
    this.#applyConditions();
    const isSent = this.#isSentBy(group);
    if (isSent && !this.#fields.offerEmpty()) {
      noteClick(event);
      return this.#send();
    }
    if (isSent) return this.#activate(group, false);
    const later = this.#groups.slice(this.#groups.indexOf(group) + 1);
    const open = this.#groups.find((each) => !isComplete(each));
    // Where the keys began further down, they come round to the questions above.
    const around = this.#first === group && this.#groups[0] !== group ? this.#groups[0] : group;
    this.#activate(widget(group).needsNext ? group : (later[0] ?? open ?? around));
  }

  #send() {
    const answers = this.#groups.map((group) => [group.dataset.question, widget(group).answer(pressed(group))]);
    const { texts } = this.#fields;
    this.#next?.blur();
    this.reset();
    this.onAnswers({ ...Object.fromEntries(answers), ...texts });
  }

  #activate(group, focus = true) {
    this.#active = group;
    for (const each of this.#all) each.classList.toggle("active", each === group);
    if (document.activeElement.matches("input") && !group.contains(document.activeElement)) document.activeElement.blur();
    if (focus) this.#finders.get(group)?.focus();
    this.enabled = this.#enabled;
    group.scrollIntoView({ block: "nearest" });
  }
}

const buttons = (group) => [...group.querySelectorAll("[data-answer]")];
const pressed = (group) => buttons(group).filter((button) => button.ariaPressed === "true").map((button) => button.dataset.answer);
const widget = (group) => QUESTION_WIDGETS[group.dataset.kind];
const isComplete = (group) => widget(group).isComplete(pressed(group));

// Offers each key press to `first`, then to the command buttons, then to any panel, until one of them uses it.
/** @param {(event: KeyboardEvent) => boolean} first */
export function listenToKeys(panel, first = () => false) {
  const typed = Boolean(document.querySelector(".typed")); // then bare letters spell classes, and commands need Alt
  // A button that was clicked would keep the focus, and take the next Enter.
  addEventListener("click", ({ target, detail }) => detail && target.closest("footer button, header button")?.blur());
  addEventListener("keydown", (event) => {
    // These keys belong to an input method. Safari ends the composition before its Enter, and tells only by the code.
    if (event.isComposing || event.keyCode === 229 || document.querySelector("dialog[open]") || event.target.matches("textarea")) return;
    // A held key must not answer item after item.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (!(event.target.matches("input") && event.target.value) && first(event)) return event.preventDefault();
    if ((event.repeat && !event.key.startsWith("Arrow")) || event.ctrlKey || event.metaKey) return;
    const letter = event.altKey ? event.code.replace("Key", "") : typed ? "" : event.key.replace("Backspace", "u");
    const command = document.querySelector(`[data-command="${CSS.escape(letter.toLowerCase())}"]:not([hidden])`);
    command?.click();
    if (command || (!event.altKey && (panel?.press(event) || scrollItem(event)))) event.preventDefault();
  });
}

// Scrolls a long item by the usual keys, though it lacks the focus. Returns whether the key was one of those.
function scrollItem({ key, target }) {
  const stage = document.getElementById("stage");
  const share = { ArrowDown: 0.15, ArrowUp: -0.15, PageDown: 0.85, PageUp: -0.85, " ": 0.85 }[key];
  if (!share || target !== document.body) return false;
  stage.scrollBy(0, share * stage.clientHeight);
  return true;
}
