// Draws what the server understood of an upload, with a choice of column for each role.

import { element, paragraph } from "../elements.js";
import { apiUrl } from "../urls.js";

const ROLES = { item: "Each item's id", text: "The text to read", labeler: "Who voted", label: "The answer" };
const MOST_WARNINGS = 5;

// Returns the element that shows one of a preview's samples: a row of its table, or else a file.
export function sample(upload, name) {
  if (upload.preview.table) return element("p", { dir: "auto" }, name);
  return element("img", { src: apiUrl(upload.route(`/sample?${new URLSearchParams({ name })}`)), alt: name });
}

// Fills `place` with an upload's preview. `startOver` is called to choose other files.
export function drawPreview(place, upload, startOver) {
  const { summary, problem, warnings, table, sheets, samples, understood } = upload.preview;
  const mayOverwrite = upload.asking()?.holds === "items" && upload.preview.other_columns.length > 0;
  const focused = document.activeElement.id;
  const again = element("button", { type: "button", id: "start-over", onclick: startOver }, "Choose other files");
  const parts = [element("div", { className: "page-head" }, element("h2", { id: "understood" }, problem ? "This cannot be used yet" : `Found ${summary}`), again)];
  if (problem) parts.push(element("p", { className: "callout problem", role: "alert" }, problem));
  if (understood) parts.push(paragraph(understood, "quiet"));
  parts.push(...warnings.slice(0, MOST_WARNINGS).map((text) => paragraph(text, "warning")));
  if (warnings.length > MOST_WARNINGS) parts.push(paragraph(`And ${warnings.length - MOST_WARNINGS} more notes.`, "warning"));
  if (sheets.length) parts.push(element("p", { className: "row" }, choice("sheet", "Sheet", sheets, "", (sheet) => upload.reread({ sheet, columns: {} }))));
  if (mayOverwrite) parts.push(drawOverwrite(upload));
  if (table && "labeler" in table.columns) parts.push(drawOptions(upload, Boolean(problem)));
  if (table) parts.push(...drawTable(table, upload));
  else if (samples.length) parts.push(element("div", { className: "samples" }, ...samples.map((name) => sample(upload, name))));
  place.replaceChildren(...parts);
  place.querySelector(`[id="${focused}"]`)?.focus();
}

function drawOverwrite(upload) {
  const onchange = ({ target }) => upload.reread({ overwrite: target.checked });
  const box = element("input", { id: "overwrite", type: "checkbox", checked: Boolean(upload.draft.reading?.overwrite), onchange });
  return element("p", {}, element("label", {}, box, " Overwrite cells that differ"));
}

// Returns the further options for reading votes. They are open if they may mend a problem, or one is in use.
function drawOptions(upload, hasProblem) {
  const { wide, survey, ignore = [], labeler, allow_drops } = upload.draft.reading ?? {};
  const input = (id, title, properties, change) => element("label", {}, title, element("input", { id, ...properties, onchange: ({ target }) => upload.reread(change(target)) }));
  const layouts = ["A column per labeler", "A row per labeler"];
  const layout = choice("layout", "Layout", layouts, layouts[[wide, survey].indexOf(true)] ?? "", (name) => upload.reread({ wide: name === layouts[0], survey: name === layouts[1] }));
  layout.querySelector("option").textContent = "As recognised";
  const fields = [
    layout,
    input("ignore", "Columns to ignore", { value: ignore.join(", ") }, ({ value }) => ({ ignore: value.split(",").filter((name) => name.trim()) })),
    input("one-labeler", "All votes are by", { value: labeler ?? "" }, ({ value }) => ({ labeler: value.trim() || null })),
    input("allow-drops", "Allow many rows to be dropped", { type: "checkbox", checked: Boolean(allow_drops) }, ({ checked }) => ({ allow_drops: checked })),
  ];
  const open = hasProblem || Boolean(wide || survey || ignore.length || labeler || allow_drops);
  return element("details", { open }, element("summary", {}, "Read it another way"), element("p", { className: "row" }, ...fields));
}

function drawTable({ header, rows, columns }, upload) {
  const choices = Object.entries(columns).map(([role, name]) => {
    const choose = (chosen) => upload.reread({ columns: { ...upload.draft.reading?.columns, [role]: chosen } });
    return choice(`column-${role}`, ROLES[role], header.filter(Boolean), name, choose);
  });
  const cell = (tag) => (text, at) => element(tag, { dir: "auto", className: header[at] && Object.values(columns).includes(header[at]) ? "taken" : "" }, text);
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...header.map(cell("th")))), element("tbody", {}, ...rows.map((row) => element("tr", {}, ...row.map(cell("td"))))));
  return [element("p", { className: "row" }, ...choices), element("div", { className: "scroll", role: "region", ariaLabel: "The first rows", tabIndex: 0 }, table)];
}

function choice(id, title, names, chosen, onChoice) {
  const options = ["", ...names].map((name) => element("option", { value: name, selected: name === chosen }, name || "None"));
  const select = element("select", { id, onchange: () => onChoice(select.value) }, ...options);
  return element("label", {}, title, select);
}
