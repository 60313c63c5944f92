// The labeling page: draws the desk, and turns keys and taps into answers.

import { Desk } from "./desk.js";
import { offline, trouble } from "./http.js";
import { paragraph } from "./items.js";

const DOUBLE_CLICK_MILLISECONDS = 250;
const MESSAGES = {
  working: "Loading…",
  wait: "Others are holding what is left. Keep this page open, and more may come.",
  done: "All done. Thank you!",
  paused: "Thank you for your work. It is paused for now, and all your votes are saved. The project's owner can tell you more.",
  refused: "This link is no longer valid. Ask the project's owner for a new one.",
  offline: "Waiting for the connection. Your votes are kept, and will be sent when it is back.",
  broken: "This item cannot be shown. Please skip it.",
};

const [stage, count, notice, last, undo, skip] = ["stage", "count", "notice", "last", "undo", "skip"].map((id) =>
  document.getElementById(id),
);
const classButtons = document.querySelectorAll("[data-answer]");
let answeredAt = 0;
const desk = new Desk(document.body.dataset, draw);

function draw() {
  const stopped = desk.state === "refused" || desk.state === "paused";
  const lease = stopped ? undefined : desk.ahead[0];
  const previous = desk.answered.at(-1);
  show(lease, stopped);
  for (const button of classButtons) button.disabled = !lease?.element;
  skip.disabled = lease?.element === undefined;
  undo.disabled = stopped || !previous;
  count.textContent = votes(desk.votes);
  last.textContent = previous ? `Last: ${previous.answer ?? "skipped"}` : "";
  const unsent = desk.outbox.size ? `: ${votes(desk.outbox.size)} to send` : "";
  notice.textContent = offline() ? `No connection${unsent}` : desk.warning;
}

function show(lease, stopped) {
  stage.dataset.key = lease?.element ? lease.key : "";
  if (lease?.element) {
    if (stage.firstChild !== lease.element) stage.replaceChildren(lease.element);
    return;
  }
  const busy = !stopped && (lease || desk.outbox.size);
  const state = lease?.element === null ? "broken" : offline() ? "offline" : busy ? "working" : desk.state;
  if (stage.textContent !== MESSAGES[state]) stage.replaceChildren(paragraph(MESSAGES[state], "message"));
}

function votes(number) {
  return `${number.toLocaleString("en")} vote${number === 1 ? "" : "s"}`;
}

function press(event) {
  // A held key must not answer item after item.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key === "Backspace" ? "u" : event.key.toLowerCase();
  const button = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (button) {
    event.preventDefault();
    button.click();
  }
}

// The second half of a double click would answer an item that nobody has seen yet.
function answer(event) {
  if (event.detail > 1 && Date.now() - answeredAt < DOUBLE_CLICK_MILLISECONDS) return;
  answeredAt = Date.now();
  desk.answer(event.currentTarget.dataset.answer ?? null);
}

for (const button of [...classButtons, skip]) button.addEventListener("click", answer);
undo.addEventListener("click", () => desk.undo());
addEventListener("keydown", press);
trouble.addEventListener("change", draw);
draw();
