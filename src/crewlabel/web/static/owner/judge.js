// Lets the owner answer for one item: in an audit, in the review queue, or from the gallery.

import { AnswerPanel, listenToKeys } from "../answers.js";
import { once } from "../clicks.js";
import { paragraph } from "../elements.js";
import { ownerUrl } from "../urls.js";
import { ITEM_WIDGETS } from "../widgets.js";
import { attempt, send } from "./server.js";

const page = document.querySelector("main").dataset;
const item = JSON.parse(page.item);
const preset = JSON.parse(page.preset ?? "{}");
const LAST = "crewlabel/last-reviewed";
const panel = new AnswerPanel(save, preset);
const stage = document.getElementById("stage");
let saving = false;

async function showItem() {
  const reply = await fetch(ownerUrl(`items/${stage.dataset.key}`)).catch(() => null);
  const shown = reply?.ok && (await ITEM_WIDGETS[stage.dataset.kind](await reply.blob()));
  stage.replaceChildren(shown || paragraph("This item cannot be shown.", "message"));
  for (const key of JSON.parse(stage.dataset.upcoming)) fetch(ownerUrl(`items/${key}`)).then((next) => next.blob(), () => null);
}

async function save(answers) {
  if (saving) return;
  saving = true;
  panel.enabled = false;
  const blind = "audit" in page;
  const picked = !("queue" in page);
  if (await attempt(() => (blind ? send("audit/answers", { answers: { [item]: answers } }) : send("decisions", { items: [item], answers, picked })))) {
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
document.getElementById("unsure")?.addEventListener("click", once(() => save({})));
listenToKeys(panel);
panel.enabled = true;
showItem();
