// Lets the owner answer for one item: in an audit, in the review queue, or from the gallery.

import { AnswerPanel, listenToKeys } from "../answers.js";
import { once } from "../clicks.js";
import { paragraph } from "../elements.js";
import { ownerUrl } from "../urls.js";
import { itemElement, withCaption } from "../captions.js";
import { zoom } from "../zoom.js";
import { answerBody } from "./answering.js";
import { attempt, send, tellNext } from "./server.js";

const page = document.querySelector("main").dataset;
const item = JSON.parse(page.item);
const preset = JSON.parse(page.preset ?? "{}");
const LAST = "crewlabel/last-reviewed";
const panel = document.getElementById("answers") && new AnswerPanel(save, preset, page.doubtful); // a removed item has none
const stage = document.getElementById("stage");
let saving = false;

async function showItem() {
  const reply = await fetch(ownerUrl(`items/${stage.dataset.key}`)).catch(() => null);
  const shown = reply?.ok && (await itemElement(stage.dataset.kind, await reply.blob(), reply.headers));
  stage.replaceChildren(...withCaption(shown || paragraph("This item cannot be shown.", "message")));
  stage.title = shown instanceof Image ? "Click or press Z to zoom" : shown instanceof HTMLMediaElement ? "Space plays and pauses; comma and full stop go back and on" : "";
  for (const key of JSON.parse(stage.dataset.upcoming)) fetch(ownerUrl(`items/${key}`)).then((next) => next.blob(), () => null);
}

function enlarge(...point) {
  const original = fetch(ownerUrl(`items/${stage.dataset.key}?zoomed=1`)).then((reply) => reply.ok && reply.blob()).catch(() => null);
  zoom(stage.firstChild, original, ...point);
}

// Handles Z, which needs Alt where letters spell classes, and returns whether it was used.
function pressZoom(event) {
  const isZ = event.altKey ? event.code === "KeyZ" : event.key === "z" && !document.querySelector(".typed");
  if (!isZ || event.repeat || event.ctrlKey || event.metaKey || !(stage.firstChild instanceof Image)) return false;
  enlarge();
  return true;
}

// If a colleague has answered, removed the item or changed the classes meanwhile, the next page says so.
function goOnIfOutdated(error) {
  if (!["answered_meanwhile", "removed_item", "classes_changed"].includes(error.code)) throw error;
  tellNext([error.message]);
}

async function save(answers) {
  if (saving) return;
  saving = true;
  panel.enabled = false;
  const blind = "audit" in page;
  const picked = !("queue" in page);
  const store = () => (blind ? send("audit/answers", { answers: { [item]: answers } }) : send("decisions/answer", answerBody(item, answers, JSON.parse(page.ownersLabels), picked)));
  if (await attempt(() => store().catch(goOnIfOutdated))) {
    if ("queue" in page) sessionStorage.setItem(LAST, stage.dataset.key);
    return blind ? location.replace(ownerUrl("audit/item")) : location.reload();
  }
  saving = false;
  panel.reset(preset);
  panel.enabled = true;
}

const back = document.getElementById("back");
if (back) {
  back.disabled = !sessionStorage.getItem(LAST);
  back.dataset.href = ownerUrl(`item?key=${sessionStorage.getItem(LAST)}`);
}
for (const button of document.querySelectorAll("[data-href]")) button.addEventListener("click", once(() => location.assign(button.dataset.href)));
document.getElementById("later")?.addEventListener("click", once(async () => (await attempt(() => send("postpone", { items: [item] }))) && location.reload()));
document.getElementById("unsure")?.addEventListener("click", once(() => save({})));
stage.addEventListener("click", ({ target, offsetX, offsetY }) => target instanceof Image && enlarge(offsetX / target.clientWidth, offsetY / target.clientHeight));
listenToKeys(panel, pressZoom);
if (panel) panel.enabled = true;
showItem();
