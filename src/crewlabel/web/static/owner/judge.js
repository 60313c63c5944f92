// The owner answers for one item: in an audit, in the review queue, or from the gallery.

import { AnswerPanel, listenToKeys } from "../answers.js";
import { once } from "../clicks.js";
import { attempt, send } from "./server.js";

const page = document.querySelector("main").dataset;
const item = JSON.parse(page.item);
const preset = JSON.parse(page.preset ?? "{}");
const LAST = "crewlabel/last-reviewed";
const panel = new AnswerPanel(save, preset);
let saving = false;

async function save(answers) {
  if (saving) return;
  saving = true;
  panel.enabled = false;
  const blind = "audit" in page;
  if (await attempt(() => (blind ? send("audit/answers", { answers: { [item]: answers } }) : send("decisions", { items: [item], answers })))) {
    if ("queue" in page) sessionStorage.setItem(LAST, document.getElementById("stage").dataset.key);
    return blind ? location.replace("/owner/audit/item") : location.reload();
  }
  saving = false;
  panel.reset(preset);
  panel.enabled = true;
}

const back = document.getElementById("back");
if (back) {
  back.disabled = !sessionStorage.getItem(LAST);
  back.dataset.href = `/owner/item?key=${sessionStorage.getItem(LAST)}`;
}
for (const button of document.querySelectorAll("[data-href]")) button.addEventListener("click", once(() => location.assign(button.dataset.href)));
document.getElementById("unsure")?.addEventListener("click", once(() => save({})));
listenToKeys(panel);
panel.enabled = true;
