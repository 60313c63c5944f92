// What all of the owner's pages do: send their buttons and forms, and draw themselves anew.

import { FORMS, fields, outcomeOf } from "./forms.js";
import { attempt, send, tell, warn } from "./server.js";

const SILENT = "The server is not answering, so these figures may be old.";
const main = () => document.querySelector("main");
let shown = main().innerHTML;
let latest = 0;
let silent = false;

async function redraw(sent) {
  if ("reloads" in document.body.dataset) return location.reload();
  const mine = ++latest;
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(60000) });
  if (reply.status === 401 || reply.status === 403) return warn("This link is no longer valid. `crewlabel serve` prints a new one.");
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (mine !== latest || (!sent && (fresh.innerHTML === shown || main().querySelector(":active")))) return;
  const focused = document.activeElement.id;
  // What was typed into other forms must outlast this.
  const typed = [...main().querySelectorAll("[data-changes]")].filter((form) => form !== sent).flatMap((form) => Object.entries(fields(form)));
  shown = fresh.innerHTML;
  main().replaceWith(fresh);
  for (const [name, value] of typed) document.getElementsByName(name)[0].value = value;
  document.getElementById(focused)?.focus({ preventScroll: true });
}

async function act(source, work) {
  if (source.ariaBusy) return;
  source.ariaBusy = true;
  const done = await attempt(work);
  if (done && source.dataset.then) location.assign(source.dataset.then);
  else if (done) await redraw(source).catch(() => warn(SILENT));
  source.ariaBusy = null;
}

async function post(path, body) {
  tell(...outcomeOf(path, await send(path, body)));
}

addEventListener("click", ({ target }) => {
  const { post: path, body, confirm: question } = target.matches("button") ? target.dataset : {};
  if (path && (!question || confirm(question))) act(target, () => post(path, JSON.parse(body)));
  if (target.id === "every") for (const box of document.getElementsByName("items")) box.checked = target.checked;
});

addEventListener("submit", (event) => {
  const form = event.target;
  const own = FORMS[form.getAttribute("id")];
  if (!own && !form.dataset.post) return;
  event.preventDefault();
  act(form, () => (own ? own(form, event.submitter) : post(form.dataset.post, fields(form))));
});

while ("live" in document.body.dataset) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  if (document.hidden) continue;
  const wasSilent = silent;
  silent = await redraw().then(() => false, () => true);
  if (silent || wasSilent) warn(silent ? SILENT : "");
}
