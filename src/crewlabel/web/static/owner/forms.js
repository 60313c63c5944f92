// Builds the requests of the owner's forms, and turns the replies into messages.

import { element } from "../elements.js";
import { isEdited } from "./edits.js";
import { Refusal, send, tell } from "./server.js";

const line = (...parts) => element("p", {}, ...parts);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const newBatch = () => [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

// Returns a form's values, by name. A form marked data-changes gives only the edited ones, so that it cannot undo a
// change made elsewhere.
export function fields(form) {
  const named = [...form.elements].filter((field) => field.name && (!("changes" in form.dataset) || isEdited(field)));
  return Object.fromEntries(named.map((field) => [field.name, valueOf(field)]));
}

function valueOf(field) {
  if ("lines" in field.dataset) return field.value.split("\n").filter((text) => text.trim());
  return field.type === "number" ? field.valueAsNumber : field.value;
}

// Returns the elements that report the reply of the route at `path`.
export function outcomeOf(path, reply) {
  if (path === "invite") return links("Send each person their link. It is shown only now.", reply.map((each) => `${each.labeler}\t${each.link}`));
  if (path === "imports/undo") return [line(`Undone.${reply.kept ? ` Of its changes, ${reply.kept} had been changed again since, and stay as they are.` : ""}`)];
  if (path === "crowd/open") return links("Give this link to the crowd site. It is shown only now.", [reply.link]);
  return path === "settings" || path.startsWith("classes/") ? [line("Saved.")] : [];
}

function links(title, lines) {
  const box = element("textarea", { id: "links", readOnly: true, rows: Math.min(lines.length, 8) + 1, value: lines.join("\n"), ariaLabel: "Links" });
  const local = lines[0].includes("//127.0.0.1:") ? " It works on this machine only, until the server is given a public address." : "";
  return [line(title + local), box];
}

async function inviteNew(form) {
  const { labelers } = fields(form);
  const invited = await send("invite", { labelers, only_new: true });
  const known = new Set(labelers.map((name) => name.trim()).filter((name) => !invited.some((each) => each.labeler === name)));
  const passed = line(`Invited before, so nothing has changed for: ${[...known].join(", ")}. “New link” below replaces a link, or lets somebody back in.`);
  tell(...(known.size ? [passed] : []), ...(invited.length ? outcomeOf("invite", invited) : []));
}

async function upload(form) {
  const files = [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
  if (!files.length) throw new Refusal("Choose some files, or a folder.");
  const batch = newBatch();
  for (const [done, file] of files.entries()) {
    tell(line(`Sending file ${done + 1} of ${files.length}…`));
    const name = file.webkitRelativePath.split("/").slice(1).join("/") || file.name;
    await send(`uploads/${batch}?${new URLSearchParams({ name })}`, file, "PUT");
  }
  const added = await send(`uploads/${batch}`);
  const leftOut = Object.entries(added.left_out).map(([name, reason]) => `Left out ${name}: ${reason}.`);
  tell(...[`Added ${counted(added.new, "item")}; the project had ${added.known} of these already.`, ...leftOut, ...added.warnings].map((text) => line(text)));
}

async function importTable(form) {
  const [file] = form.table.files;
  const path = `import?${new URLSearchParams({ trusted: form.trusted.value, name: file.name })}`;
  const done = await send(path, file).catch((error) => {
    if (!error.question) throw error;
    if (!confirm(error.question)) throw new Refusal("Nothing was imported. To count them as votes, choose “votes cast elsewhere”.");
    return send(`${path}&confirmed=true`, file);
  });
  const what = counted(done.new, form.trusted.value === "true" ? "trusted label" : "vote");
  tell(...[`Imported ${what}; the project had ${done.known} of these already.`, ...done.warnings].map((text) => line(text)));
}

async function addPredictions(form) {
  const [[file], batch] = [form.table.files, newBatch()];
  await send(`uploads/${batch}?${new URLSearchParams({ name: file.name })}`, file, "PUT");
  tellAdded(await send(`uploads/${batch}/predictions`, { name: form.machine.value, question: form.question?.value || null }));
}

// Adds a machine that goes by the class names, or a language model if the form names one.
async function addMachine(form) {
  const { machine, llm, endpoint, input, output } = fields(form);
  const described = [...form.querySelectorAll("[data-describes]")].filter((field) => field.value.trim());
  const descriptions = Object.fromEntries(described.map((field) => [field.dataset.describes, field.value]));
  const prices = input >= 0 || output >= 0 ? [input || 0, output || 0] : null;
  tellAdded(await send("machines/add", { name: machine, descriptions, ...(llm ? { llm, endpoint, prices } : { zero_shot: true }) }));
}

function tellAdded({ warnings }) {
  tell(...["Added the machine.", ...warnings].map((text) => line(text)));
}

// Applies the pressed button's action to the items selected in the gallery.
async function actOnChosen(form, { value: action }) {
  const [items, { question }, label] = [new FormData(form).getAll("items"), form.dataset, form.to?.value];
  if (!items.length) throw new Refusal("Select some items first.");
  const [path, body, done] = {
    decide: ["decisions", { answers: { [question]: label }, picked: true }, `now labelled ${label}`],
    example: ["examples", { question, label }, `now shown as examples of ${label}`],
    remove: ["remove", {}, "removed; “Show: removed” can put them back"],
    restore: ["remove", { undo: true }, "put back"],
  }[action];
  await send(path, { items, ...body });
  tell(line(`${counted(items.length, "item")} ${done}.`));
}

// These forms, by id, have a submit handler of their own.
export const FORMS = {
  invite: inviteNew,
  upload,
  import: importTable,
  chosen: actOnChosen,
  "add-predictions": addPredictions,
  "add-zero-shot": addMachine,
  "add-llm": addMachine,
};
