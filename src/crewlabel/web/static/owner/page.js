// Sends the buttons and forms of all the owner's pages, and redraws the pages.

import { isSecondClick, noteClick } from "../clicks.js";
import { abortAfter } from "../http.js";
import { carryEdits, unsavedForms, valuesOf } from "./edits.js";
import { FORMS, fields, post } from "./forms.js";
import { drawLinks } from "./links.js";
import { attempt, tellNext, warn } from "./server.js";

const SILENT = "The server is not answering, so these figures may be old.";
const FOCUSABLE = "a, button, input, select, textarea, summary, [tabindex]";
const main = () => document.querySelector("main");
let shown = main().innerHTML;
let latest = 0;
let silent = false;

// Fetches the page again and replaces its content, keeping unsaved edits. `sent` has the values that an action has just
// stored. Without it, this is the page's regular refresh.
async function redraw(sent) {
  if ("reloads" in document.body.dataset) {
    tellNext([...document.querySelectorAll("#outcome p")].map((each) => each.firstChild.textContent));
    return location.reload();
  }
  const mine = ++latest;
  const reply = await fetch(location.href, { signal: abortAfter(60000) });
  if (reply.redirected) return warn("You are signed out. Load the page again to sign in.");
  if ([401, 403, 404].includes(reply.status)) return warn("This link is no longer valid. Load the page again to see why.");
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (mine !== latest || (!sent && (fresh.innerHTML === shown || main().querySelector(":active")))) return;
  const old = main();
  const focused = { id: document.activeElement.id, position: [...old.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement) };
  shown = fresh.innerHTML;
  old.replaceWith(fresh);
  carryEdits(old, fresh, sent);
  drawLinks();
  dispatchEvent(new Event("redrawn"));
  focusAgain(fresh, focused)?.focus({ preventScroll: true });
  if (sent && unsavedForms().length) warn(`Not saved yet: ${unsavedForms().join(", ")}. Each part has a button of its own.`);
}

// Returns the element of a new drawing that takes the place of the one that had the focus.
function focusAgain(fresh, { id, position }) {
  return (id && document.getElementById(id)) || fresh.querySelectorAll(FOCUSABLE)[position];
}

// Runs the `work` of a button or form unless it is running already, and then redraws or leaves the page.
async function act(source, work) {
  if (source.ariaBusy) return;
  source.ariaBusy = true;
  const sent = source.elements ? valuesOf(source) : new Map();
  let next;
  const done = await attempt(async () => (next = (await work()) ?? source.dataset.then));
  if (next) return location.assign(next);
  if (done) await redraw(sent).catch(() => warn(SILENT));
  source.ariaBusy = null;
}

// Asks the data-confirm question of a button or form, if it has one, and returns whether to go ahead. A form's question
// may quote its fields, as {name}.
function isConfirmed({ dataset: { confirm: question }, elements }) {
  return !question || confirm(elements ? question.replace(/\{(\w+)\}/g, (_, name) => elements.namedItem(name).value) : question);
}

addEventListener("click", (event) => {
  const { target } = event;
  if (target.form && target.matches("button") && event.detail > 1) event.preventDefault(); // or it would be sent twice
  if (!target.matches("button[data-post]")) return;
  // After the first click, Pause is Resume and Remove is Put back.
  if (isSecondClick(event) || !isConfirmed(target)) return;
  noteClick(event);
  act(target, () => post(target.dataset.post, JSON.parse(target.dataset.body)));
});

// A browser sends the form at Enter on a checkbox, but whoever presses it there is still choosing.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
});

addEventListener("submit", (event) => {
  const form = event.target;
  const own = FORMS[form.getAttribute("id")];
  if (!own && !form.dataset.post) return;
  event.preventDefault();
  if (!form.ariaBusy && isConfirmed(form)) act(form, () => (own ? own(form, event.submitter) : post(form.dataset.post, fields(form))));
});

addEventListener("beforeunload", (event) => {
  if (unsavedForms().length) event.preventDefault();
});

// The browser may bring a page back as it was left.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

drawLinks();
// On a phone, the lists of pages scroll sideways.
for (const current of document.querySelectorAll("nav li [aria-current]")) current.closest("ul").scrollLeft = current.offsetLeft - innerWidth / 3;

while ("live" in document.body.dataset) {
  await new Promise((resolve) => setTimeout(resolve, 1000 * Number(document.body.dataset.live || 2)));
  if (document.hidden || !("live" in document.body.dataset)) continue;
  const wasSilent = silent;
  silent = await redraw().then(() => false, () => true);
  if (silent || wasSilent) warn(silent ? SILENT : "");
}
