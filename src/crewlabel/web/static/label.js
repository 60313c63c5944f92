// Runs the labeling page: draws the queue, and applies answers to the item that is shown or to those selected.

import { AnswerPanel, listenToKeys } from "./answers.js";
import { once } from "./clicks.js";
import { WorkQueue } from "./queue.js";
import { askForNote, showInstructions } from "./dialogs.js";
import { Grid, PLACES } from "./grid.js";
import { changes, trouble, troubleStatus } from "./http.js";
import { element, paragraph } from "./elements.js";
import { loadOriginal } from "./items.js";
import { withCaption } from "./captions.js";
import { offerSource } from "./parts.js";
import { togglePlaying } from "./player.js";
import { zoom } from "./zoom.js";

const REDIRECT_MILLISECONDS = 4000;
const GLANCE_MILLISECONDS = 600; // an answer this soon after an item was swapped was meant for the one before
const MESSAGES = {
  working: "Loading…",
  wait: "Others are holding what is left. Keep this page open, and more may come.",
  done: "All done. Thank you!",
  paused: "Thank you for your work. It is paused for now, and all your votes are saved. The project's owner can tell you more.",
  refused: "This link is no longer valid. Ask the project's owner for a new one.",
  offline: "Waiting for the connection. Your votes are kept, and will be sent when it is back.",
  server: "The server cannot deliver the next item at the moment. That is not your fault. Keep this page open: your votes are kept, and it will go on by itself.",
  broken: "This item cannot be shown. Please report it as broken.",
};

const page = document.body.dataset;
const $ = (id) => document.getElementById(id);
const stage = $("stage");
let grid = null;
let leaving;
let swapTimer;
let current; // the lease that the panel's choices are for
let instructionsSeen = remember("guided");
const queue = new WorkQueue(page, draw);
const panel = new AnswerPanel(answer);

async function answer(answers) {
  const leases = chosen();
  const note = panel.saysNone(answers) ? await askForNote() : "";
  if (note !== null) queue.answer(leases, answers, note, panel.inWords(answers));
}

function isStopped() {
  return queue.state === "refused" || queue.state === "paused";
}

// Returns the leases that an answer given now would apply to.
function chosen() {
  if (isStopped() || swapTimer) return [];
  return grid ? grid.selected : queue.ahead.slice(0, 1).filter((lease) => lease.element !== undefined);
}

// Updates the page from the queue. `swapped` says that the server has taken away the item that was shown.
function draw(swapped) {
  if (swapped && !grid) holdAnswers();
  grid?.draw(queue.ahead);
  if (!grid && current !== queue.ahead[0]) {
    current = queue.ahead[0];
    panel.reset(current?.answers);
  }
  const [leases, previous] = [chosen(), queue.answered.at(-1)];
  show(isStopped() ? undefined : queue.ahead[0]);
  panel.enabled = leases.length > 0 && leases.every((lease) => lease.element);
  $("skip").disabled = $("broken").disabled = !leases.length;
  $("undo").disabled = isStopped() || !previous || Boolean(queue.completion);
  const plays = queue.ahead.some((lease) => lease.element instanceof HTMLMediaElement);
  $("zoom").disabled = !grid && !plays && !(leases[0]?.element instanceof Image);
  $("zoom").hidden = !$("source").hidden || Boolean(stage.querySelector(".parts:not(.caption *)")); // the two share a key
  if (plays) say($("zoom").lastChild, "Play");
  $("playing-keys").hidden &&= !plays;
  say($("count"), page.quota ? `${queue.votes} of ${page.quota} votes` : votes(queue.votes));
  say($("last"), grid && !leases.length ? "Select items" : previous ? `Last: ${previous.said}` : "");
  const unsent = queue.outbox.size ? `: ${votes(queue.outbox.size)} to send` : "";
  const troubles = { offline: `No connection${unsent}`, server: `The server is not available (error ${troubleStatus()})${unsent}` };
  say($("notice"), troubles[trouble()] ?? queue.warning);
  showNewInstructions();
}

// Ignores answers for a moment, since they were meant for the item that has just been replaced.
function holdAnswers() {
  clearTimeout(swapTimer);
  swapTimer = setTimeout(() => {
    swapTimer = undefined;
    draw();
  }, GLANCE_MILLISECONDS);
}

// Shows the instructions at the first visit, and whenever the owner has changed them.
function showNewInstructions() {
  const version = queue.instructions || ("guided" in page && !instructionsSeen ? "examples" : "");
  if (!version || version === instructionsSeen || isStopped() || queue.completion) return;
  showInstructions(Boolean(instructionsSeen) || version !== (page.instructions || "examples"));
  remember("guided", (instructionsSeen = version));
}

// Sets a node's text only if it differs, because screen readers would repeat a text that is merely set again.
function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Shows a lease's item or the grid, or else a message that says why there is nothing to label.
function show(lease) {
  const shown = lease && (grid ? grid.element : lease.element);
  stage.dataset.key = shown && !grid ? lease.key : "";
  if (shown) {
    if (stage.firstChild === shown) return;
    stage.replaceChildren(...withCaption(shown));
    if (shown instanceof HTMLMediaElement) {
      Object.assign(shown, { controls: true, currentTime: 0 });
      if (shown.paused && !document.querySelector("dialog[open]")) togglePlaying(shown);
    }
    return stage.scrollTo(0, 0);
  }
  if (queue.completion && !queue.outbox.size) return showCompletion(queue.completion);
  const busy = !isStopped() && (lease || queue.outbox.size);
  const state = lease?.element === null ? "broken" : trouble() || (busy ? "working" : queue.state);
  if (stage.textContent !== MESSAGES[state]) stage.replaceChildren(paragraph(MESSAGES[state], "message"));
}

function showCompletion({ code, url }) {
  if ($("completion")) return;
  const lines = [paragraph("Thank you! Your part is done, and all your votes are saved.", "message")];
  if (code) lines.push(element("p", {}, "Your completion code: ", element("strong", { id: "code" }, code)));
  if (url) lines.push(element("p", {}, element("a", { href: url }, "Return to the site that sent you")));
  stage.replaceChildren(element("div", { id: "completion" }, ...lines));
  if (url && !code) leaving ??= setTimeout(() => location.assign(url), REDIRECT_MILLISECONDS);
}

function votes(number) {
  return `${number.toLocaleString("en")} vote${number === 1 ? "" : "s"}`;
}

function setGrid(on) {
  grid = on ? new Grid(draw) : null;
  $("grid").ariaPressed = on;
  $("all").hidden = !on;
  stage.ariaLive = on ? "off" : "polite";
  queue.showAtOnce(on ? PLACES : 1);
  remember("grid", on ? "yes" : "");
  draw();
}

// Stores `value` in the browser if one is given, and returns what is stored under `name`.
function remember(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(`${page.storage}/${name}`, value);
    return localStorage.getItem(`${page.storage}/${name}`);
  } catch {
    return null; // storage is off
  }
}

// Enlarges the photo at hand, or plays the sound or video.
function inspect(...point) {
  const lease = grid ? grid.focused : chosen()[0];
  if (lease?.element instanceof Image) zoom(lease.element, loadOriginal(lease), ...point);
  if (lease?.element instanceof HTMLMediaElement) togglePlaying(lease.element);
}

// Returns a click handler that skips the chosen items for this reason.
function giveUp(reason) {
  return once(() => {
    panel.reset();
    queue.skip(chosen(), reason);
  });
}

function undo() {
  const back = queue.undo();
  panel.reset(back[0].answers);
  grid?.selectOnly(back);
}

const actions = {
  undo,
  skip: giveUp("unsure"),
  broken: giveUp("broken"),
  zoom: () => inspect(),
  grid: () => setGrid(!grid),
  all: () => grid.toggleAll(),
  help: () => showInstructions(),
};
for (const [id, action] of Object.entries(actions)) $(id).addEventListener("click", action);
stage.addEventListener("click", ({ target, offsetX, offsetY }) => {
  if (grid || !(target instanceof Image)) return;
  const point = [offsetX / target.clientWidth, offsetY / target.clientHeight];
  if (target.closest(".parts")) zoom(target, undefined, ...point);
  else inspect(...point);
});
offerSource($("source"), stage);
listenToKeys(panel, (event) => grid?.press(event));
changes.addEventListener("change", () => draw());
queue.start();
setGrid(Boolean(remember("grid")));
