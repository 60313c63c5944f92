// Builds the requests of the owner's forms, and turns the replies into messages.

import { element } from "../elements.js";
import { isEdited } from "./edits.js";
import { dropLinks, keepLinks } from "./links.js";
import { send, tell } from "./server.js";

const OPEN_LINK = "The open link";
const MOST_REMARKS = 5;

export const line = (...parts) => element("p", {}, ...parts);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Returns a form's values, by name. A form marked data-changes gives only the edited ones, so that it cannot undo a
// change made elsewhere.
export function fields(form) {
  const named = [...form.elements].filter((field) => field.name && (!("changes" in form.dataset) || isEdited(field)));
  return Object.fromEntries(named.map((field) => [field.name, valueOf(field)]));
}

function valueOf(field) {
  if ("lines" in field.dataset) return field.value.split("\n").filter((text) => text.trim());
  if ("switch" in field.dataset) return field.checked;
  // In a field that shows percentages, 95 is one too.
  if ("share" in field.dataset && Number(field.value.replace(",", ".")) >= 1) return `${field.value}%`;
  return field.type === "number" ? field.valueAsNumber : field.value;
}

// Sends a request, and shows what came of it. Resolves to the address to go on to, if the reply names one.
export async function post(path, body) {
  const reply = await send(path, body);
  if (["join", "sso", "project/copy", "bring-in"].includes(path)) return reply.link;
  if (path === "sign-out") {
    sessionStorage.clear();
    return location.href;
  }
  tell(...[OUTCOMES[path]?.(reply, body) ?? (path.startsWith("classes/") ? "Saved." : [])].flat().map((part) => (part instanceof Node ? part : line(part))));
}

function kept(links, text) {
  keepLinks(links);
  return links.length ? text : [];
}

// Says who has the role now, who needs a link for it, and who was passed over.
function rolesGiven(reply, { names, role, inviting }) {
  if (!role) dropLinks(names);
  const remarks = reply.filter(({ remark }) => remark).map(({ name, remark }) => `${name} ${remark}.`);
  const known = reply.filter(({ link, remark }) => !link && !remark).map(({ name }) => name);
  const given = inviting ? `Gave the role ${role} to the account that exists already for: ${known.join(", ")}.` : "Saved.";
  const more = remarks.length > MOST_REMARKS ? `And ${counted(remarks.length - MOST_REMARKS, "more name")} like these, in the list of members.` : [];
  return [known.length ? given : [], remarks.slice(0, MOST_REMARKS), more, kept(reply.filter(({ link }) => link), "Send each person their link. It works once, within a week.")].flat();
}

const undone = ({ kept }) => `Undone.${kept ? ` Of its changes, ${kept} had been changed again since, and stay as they are.` : ""}`;

// By route, what to say of its reply.
const OUTCOMES = {
  settings: () => "Saved.",
  password: () => "Saved.",
  invite: (reply) => kept(reply.map(({ labeler, link }) => ({ name: labeler, link })), "Send each person their link."),
  revoke: (_, { labelers }) => dropLinks(labelers),
  "crowd/open": ({ link }) => kept([{ name: OPEN_LINK, link }], "Give this link to the crowd site."),
  "crowd/close": () => dropLinks([OPEN_LINK]),
  "project/members": rolesGiven,
  "project/tokens": (reply) => kept([reply], "Made the token."),
  "project/tokens/end": (_, { title }) => dropLinks([title]),
  "predict-tokens": ({ name, token }) => kept([{ name, link: token }], "Made the token."),
  "predict-tokens/end": (_, { name }) => dropLinks([name]),
  "model-versions/use": (_, { version }) => `Version ${version} is live.`,
  "accounts/add": (reply) => kept([reply], "Send them the link. It works once, within a week."),
  "accounts/link": (reply) => kept([reply], "Send them the link. It works once, within a week."),
  "webhooks/add": ({ secret }, { receiver }) => kept([{ name: receiver, link: secret }], "Saved. Give the receiver its secret."),
  "webhooks/test": (_, { receiver }) => `${receiver} took the test event.`,
  "webhooks/remove": (_, { receiver }) => dropLinks([receiver]),
  "imports/undo": undone,
  "actions/undo": undone,
  actions({ number, summary }) {
    const undo = element("button", { type: "button", id: "undo-action" }, "Undo");
    Object.assign(undo.dataset, { post: "actions/undo", body: JSON.stringify({ number }) });
    return line(`${summary}. `, ...(number ? [undo] : []));
  },
  "encoder/change": ({ name, grows }) => `The encoder is now ${name}${grows ? ", and further ones may join it" : ""}.`,
  "columns/show": () => "Saved.",
  "questions/add": ({ warnings }) => ["Added the question.", ...warnings],
  "written/class": (question, { name, items }) => `Gave ${counted(new Set(items).size, "item")} the class ${name}, on the question ${question}.`,
  "machines/add": ({ warnings }) => ["Added the machine.", ...warnings],
  "machines/instructions/try": ({ warnings }) => ["The new instructions are being tried.", ...warnings],
  "machines/instructions/adopt": () => "Adopted the new instructions.",
  "machines/instructions/drop": () => "Dropped the new instructions.",
};

async function invite(form) {
  const { labelers, role } = fields(form);
  if (role) return post("project/members", { names: labelers, role, inviting: true });
  const invited = await send("invite", { labelers, only_new: true });
  const key = (name) => name.normalize("NFKC").toLowerCase().split(/\s+/).join(" ").trim();
  const known = new Set(labelers.filter((name) => !invited.some((each) => key(each.labeler) === key(name))).map((name) => name.trim()));
  const passed = `Invited before, so nothing has changed for: ${[...known].join(", ")}. “New link” replaces a link, or lets somebody back in.`;
  tell(...[known.size ? passed : [], OUTCOMES.invite(invited)].flat().map((text) => line(text)));
}

// Adds a machine that goes by the class names, or a language model if the form names one.
function addMachine(form) {
  const { machine, llm, endpoint, input, output, reasons, effort, tokens } = fields(form);
  const described = [...form.querySelectorAll("[data-describes]")].filter((field) => field.value.trim());
  const descriptions = Object.fromEntries(described.map((field) => [field.dataset.describes, field.value]));
  const prices = input >= 0 || output >= 0 ? [input || 0, output || 0] : null;
  const manner = { reasons, effort: effort?.trim() || null, max_tokens: tokens || null };
  return post("machines/add", { name: machine, descriptions, ...(llm ? { llm, endpoint, prices, ...manner } : { zero_shot: true }) });
}

// These forms, by id, have a submit handler of their own, which may resolve to an address to go on to. A page's script
// may add its forms.
export const FORMS = { invite, "show-columns": (form) => post("columns/show", { names: new FormData(form).getAll("names") }), "add-zero-shot": addMachine, "add-llm": addMachine };
