// Publishes and measures the classifier, tries it on a text, and copies the command that calls it.

import { FORMS, counted, line } from "./forms.js";
import { copy } from "./links.js";
import { Refusal, attempt, send, tell } from "./server.js";

const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Returns the share that was typed as 95%, 95 or 0.95, or null for an empty field.
function shareIn(typed) {
  if (!typed.trim()) return null;
  const number = Number(typed.replace("%", "").replace(",", "."));
  const share = typed.includes("%") || number > 1 ? Number((number / 100).toPrecision(12)) : number;
  if (!(share > 0 && share < 1)) throw new Refusal("An accuracy lies between 0% and 100%, and is neither. Give one such as 95%.");
  return share;
}

function described({ question, answers, accuracy, low, high, coverage, note }, promised) {
  if (accuracy === null) return `${question}: not measured. ${note}`;
  const measured = `${question}: ${percent(accuracy)} right on new items (${percent(low)} to ${percent(high)}), by ${counted(answers, "random answer")}.`;
  return promised ? `${measured} To keep ${percent(promised)}, it answers ${percent(coverage)} of them.` : measured;
}

async function publish(form, isDryRun) {
  const accuracy = shareIn(form.elements.accuracy.value);
  tell(line("Learning from all votes so far…"));
  const { version, scores } = await send("model-versions/publish", { accuracy, dry_run: isDryRun });
  tell(line(version ? `Version ${version} is live.` : "Nothing is published yet."), ...scores.map((score) => line(described(score, accuracy))));
}

FORMS.publish = (form) => publish(form, false);

function said({ question, label, confidence }, several) {
  const answer = label === null ? "It abstains" : [label].flat().join(", ") || "None";
  return line(`${several ? `${question}: ` : ""}${answer} (confidence ${percent(confidence)})`);
}

async function tryText() {
  const place = document.getElementById("tried");
  place.replaceChildren();
  const text = /** @type {HTMLTextAreaElement} */ (document.getElementById("trial")).value;
  if (!text.trim()) throw new Refusal("Type a text first.");
  const { predictions } = await send("predict", { items: [text] });
  place.replaceChildren(...predictions.map((each) => said(each, predictions.length > 1)));
}

addEventListener("click", ({ target }) => {
  if (target.id === "measure") attempt(() => publish(target.form, true)); // without a redraw, which would empty the field
  if (target.id === "try") attempt(tryText);
  if (target.id === "copy-curl") copy(target, document.getElementById("curl").textContent);
});
