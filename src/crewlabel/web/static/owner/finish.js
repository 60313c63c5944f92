// Shows the owner's queue item by item. Items are loaded ahead, and answers are sent in order behind the scenes.

import { AnswerPanel, listenToKeys } from "../answers.js";
import { once } from "../clicks.js";
import { paragraph } from "../elements.js";
import { ownerUrl } from "../urls.js";
import { itemElement, withCaption } from "../captions.js";
import { answerBody } from "./answering.js";
import { Refusal, send, tell, tellNext, warn } from "./server.js";

const AHEAD = 5;
const RETRY_MILLISECONDS = 2000;
const [stage, undoButton, unsureButton, proved] = ["stage", "undo", "unsure", "proved"].map((id) => document.getElementById(id));
const panel = new AnswerPanel(answer);
const ahead = []; // the first is on the stage
const answered = []; // with their `answers`, which are null for "can't tell"
const unsent = new Set();
let sending = Promise.resolve();
let isFetching = false;
let isShown = false;

// Sends a request until the server has taken it, and resolves to its reply. A refusal stays on the page meanwhile.
async function insist(path, body) {
  for (;;) {
    try {
      const reply = await send(path, body);
      warn("");
      return reply;
    } catch (error) {
      if (["answered_meanwhile", "removed_item"].includes(error.code)) return tell(paragraph(error.message, ""));
      if (error.code === "classes_changed") return startAgain(error.message);
      warn(error instanceof Refusal ? `${error.message} If this stays, load the page again.` : "No reply came from the server. Keep this page open, and it will try again.");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

// Loads the page with the present classes. The answers that wait were given without them, and are never sent.
function startAgain(reason) {
  unsent.clear();
  tellNext([reason]);
  location.reload();
  return new Promise(() => {});
}

function sendLater(item, path, body) {
  const request = { item };
  unsent.add(request);
  sending = sending.then(() => insist(path, body)).then(() => unsent.delete(request));
}

async function load({ key, kind }) {
  const reply = await fetch(ownerUrl(`items/${key}`)).catch(() => null);
  const shown = reply?.ok && (await reply.blob().then((body) => itemElement(kind, body, reply.headers), () => null));
  return shown || paragraph("This item cannot be shown.", "message");
}

async function fetchMore() {
  if (isFetching || ahead.length > AHEAD) return;
  isFetching = true;
  await sending;
  const [wasEmpty, before] = [!ahead.length && !unsent.size, answered.length];
  const reply = await insist("finish/queue", { count: AHEAD, hold: true });
  isFetching = false;
  if (!reply.items.length && !unsent.size && (reply.certified || wasEmpty)) return location.assign(ownerUrl("finish"));
  showProgress(reply);
  const known = [...ahead, ...answered.slice(before), ...[...unsent].map(({ item }) => item)];
  const fresh = reply.items.filter(({ key }) => !known.some((each) => each.key === key));
  ahead.push(...fresh.map((item) => ({ ...item, labels: reply.labels[item.name], element: load(item) })));
  if (!isShown) show();
}

function showProgress({ claims, answers_left: left }) {
  const percent = (share) => `${(Math.floor(share * 1000 + 1e-6) / 10).toFixed(1)}%`;
  const least = claims.reduce((one, other) => (other.bound / other.target < one.bound / one.target ? other : one));
  const subject = least.label === null ? least.measure : `${least.measure} of ${least.label}`;
  proved.textContent = `Proved: ${subject} ${percent(least.bound)} of ${percent(least.target)}.${left ? ` About ${left.toLocaleString("en")} answers to go.` : ""}`;
}

async function show(preset) {
  const [item] = ahead;
  isShown = Boolean(item);
  panel.enabled = false;
  unsureButton.disabled = true;
  undoButton.disabled = !answered.length;
  delete stage.dataset.key;
  fetchMore();
  if (!item) return stage.replaceChildren(paragraph("Choosing the next items…", "message"));
  const element = await item.element;
  if (ahead[0] !== item) return;
  stage.replaceChildren(...withCaption(element));
  stage.dataset.key = item.key;
  panel.reset(preset ?? item.labels);
  panel.enabled = true;
  unsureButton.disabled = false;
}

function answer(answers) {
  const item = ahead.shift();
  const body = answerBody(item.name, answers, item.labels);
  answered.push({ ...item, answers, answerKey: body.key });
  if (answers) sendLater(item, "decisions/answer", body);
  else sendLater(item, "finish/cant-tell", { items: [item.name] });
  show();
}

function undo() {
  const item = answered.pop();
  if (item.answers) sendLater(item, "decisions/undo", { key: item.answerKey });
  else sendLater(item, "finish/cant-tell", { items: [item.name], undo: true });
  ahead.unshift(item);
  show(item.answers);
}

undoButton.addEventListener("click", once(undo));
unsureButton.addEventListener("click", once(() => answer(null)));
addEventListener("beforeunload", (event) => {
  if (unsent.size) event.preventDefault();
});
listenToKeys(panel);
show();
