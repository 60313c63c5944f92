// Shows an item's parts, each under its heading, with the sides of a pair beside each other.

import { element, paragraph } from "./elements.js";

export const PARTS_TYPE = "application/vnd.crewlabel.parts+json";
const LONG_CHARACTERS = 400; // beyond this or so many lines, a system prompt or a tool's data is folded
const LONG_LINES = 8;
const SUMMARY_CHARACTERS = 160;

// Returns the element of a text: rendered, with its source kept beside it, or else as it is.
export function textElement({ text, html = null, data = false }) {
  if (!text.trim()) return paragraph("(empty)", "body blank");
  const source = data ? element("pre", { className: "body" }, text) : paragraph(text, html ? "body source" : "body");
  if (!html) return source;
  // The server has made this HTML from Markdown, and it holds none of the text's own.
  const rendered = element("div", { className: "body markdown", innerHTML: html });
  if (rendered.querySelector("table")) rendered.tabIndex = 0; // a wide one scrolls
  return element("div", {}, rendered, source);
}

function partElement(part) {
  const heading = element("span", { className: "heading", dir: "auto" }, ...(part.side ? [element("b", { className: "side-name" }, part.side), " "] : []), part.heading);
  const body = part.photo ? element("img", { src: photoAddress(part.photo), alt: `Photo ${part.side}`, draggable: false }) : textElement(part);
  const isFolded = part.background && (part.text.length > LONG_CHARACTERS || part.text.split("\n").length > LONG_LINES);
  const start = isFolded && element("span", { className: "start", dir: "auto" }, part.text.slice(0, SUMMARY_CHARACTERS));
  const shown = start ? element("details", {}, element("summary", {}, heading, start), body) : element("div", {}, heading, body);
  if (!start) Object.assign(heading, { role: "heading", ariaLevel: 2 });
  shown.className = "part";
  shown.dataset.speaker = part.role ?? "";
  return shown;
}

// A picture keeps what it has loaded, so its address is given up soon.
function photoAddress(base64) {
  const address = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))], { type: "image/jpeg" }));
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  return address;
}

// Returns the element that shows these parts.
export function partsElement(parts) {
  const shown = element("div", { className: "parts" });
  let sides; // the columns of the turn at hand, by side
  for (const part of parts) {
    if (part.side === "A" && sides?.B.firstChild) sides = undefined;
    if (part.side && !sides) {
      sides = { A: element("div", { className: "side" }), B: element("div", { className: "side" }) };
      shown.append(element("div", { className: "sides" }, sides.A, sides.B));
    }
    if (!part.side) sides = undefined;
    (sides?.[part.side] ?? shown).append(partElement(part));
  }
  return shown;
}

// Resolves to the element of an item that has come as its parts. A plain text that stands alone needs no heading.
export async function partsWidget(body) {
  const parts = JSON.parse(await body.text());
  if (parts.length > 1 || parts[0].role) return partsElement(parts);
  return parts[0].html ? element("div", { className: "parts" }, textElement(parts[0])) : paragraph(parts[0].text, "text");
}

// Makes a button switch between rendered Markdown and its source. It is hidden until `stage` has some.
export function offerSource(button, stage) {
  button.addEventListener("click", () => (button.ariaPressed = document.body.classList.toggle("sources")));
  new MutationObserver(() => (button.hidden &&= !stage.querySelector(".markdown"))).observe(stage, { childList: true, subtree: true });
}
