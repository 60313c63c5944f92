// Sends the buttons and forms of all the owner's pages, and redraws the pages.

import { isSecondClick, noteClick } from "../clicks.js";
import { carryEdits, unsavedForms, valuesOf } from "./edits.js";
import { FORMS, fields, outcomeOf } from "./forms.js";
import { attempt, send, tell, warn } from "./server.js";

const SILENT = "The server is not answering, so these figures may be old.";
const main = () => document.querySelector("main");
let shown = main().innerHTML;
let latest = 0;
let silent = false;

// Fetches the page again and replaces its content, keeping unsaved edits. `sent` has the values that an action has just
// stored. Without it, this is the page's regular refresh.
async function redraw(sent) {
  if ("reloads" in document.body.dataset) return location.reload();
  const mine = ++latest;
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(60000) });
  if (reply.status === 401 || reply.status === 403) return warn("This link is no longer valid. The server prints a new one when it starts.");
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (mine !== latest || (!sent && (fresh.innerHTML === shown || main().querySelector(":active")))) return;
  const [focused, old] = [document.activeElement.id, main()];
  shown = fresh.innerHTML;
  old.replaceWith(fresh);
  carryEdits(old, fresh, sent);
  document.getElementById(focused)?.focus({ preventScroll: true });
  if (sent && unsavedForms().length) warn(`Not saved yet: ${unsavedForms().join(", ")}. Each part has a button of its own.`);
}

// Runs the `work` of a button or form unless it is running already, and then redraws or leaves the page.
async function act(source, work) {
  if (source.ariaBusy) return;
  source.ariaBusy = true;
  const sent = source.elements ? valuesOf(source) : new Map();
  const done = await attempt(work);
  if (done && source.dataset.then) location.assign(source.dataset.then);
  else if (done) await redraw(sent).catch(() => warn(SILENT));
  source.ariaBusy = null;
}

async function post(path, body) {
  tell(...outcomeOf(path, await send(path, body)));
}

// Asks the data-confirm question of a button or form, if it has one, and returns whether to go ahead. A form's question
// may quote its fields, as {name}.
function isConfirmed({ dataset: { confirm: question }, elements }) {
  return !question || confirm(elements ? question.replace(/\{(\w+)\}/g, (_, name) => elements.namedItem(name).value) : question);
}

addEventListener("click", (event) => {
  const { target } = event;
  if (target.id === "every") for (const box of document.getElementsByName("items")) box.checked = target.checked;
  if (target.form && target.matches("button") && event.detail > 1) event.preventDefault(); // or it would be sent twice
  if (!target.matches("button[data-post]")) return;
  // After the first click, Pause is Resume and Remove is Put back.
  if (isSecondClick(event) || !isConfirmed(target)) return;
  noteClick(event);
  act(target, () => post(target.dataset.post, JSON.parse(target.dataset.body)));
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

while ("live" in document.body.dataset) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  if (document.hidden) continue;
  const wasSilent = silent;
  silent = await redraw().then(() => false, () => true);
  if (silent || wasSilent) warn(silent ? SILENT : "");
}
