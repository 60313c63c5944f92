// Shows new links with Copy buttons. The server keeps only their digests, so this tab holds on to them until told to forget.

import { element } from "../elements.js";

const KEY = `crewlabel/links${location.pathname}`;
const stored = () => JSON.parse(sessionStorage.getItem(KEY) ?? "[]");

// Adds links, each as {name, link}. One takes the place of an earlier link for the same name.
export function keepLinks(links) {
  const earlier = stored().filter(({ name }) => !links.some((each) => each.name === name));
  sessionStorage.setItem(KEY, JSON.stringify([...links, ...earlier]));
}

// Forgets the links of these names, which have stopped working.
export function dropLinks(names) {
  sessionStorage.setItem(KEY, JSON.stringify(stored().filter(({ name }) => !names.includes(name))));
}

// Draws the links that this tab holds, if the page has a place for them.
export function drawLinks() {
  const [place, links] = [document.getElementById("links"), stored()];
  if (!place) return;
  place.hidden = !links.length;
  const rows = links.map(({ name, link }) => {
    const field = element("input", { readOnly: true, value: link, ariaLabel: `Link of ${name}` });
    return element("li", {}, element("b", { dir: "auto" }, name), field, copyButton("Copy", link, `Copy the link of ${name}`));
  });
  const isLocal = links.some(({ link }) => link.includes("//127.0.0.1:"));
  const note = `Copy each now, and keep it as secret as a password. This tab shows them until you close it.${isLocal ? " They work on this machine only, until the server is given a public address." : ""}`;
  const forget = element("button", { type: "button", onclick: () => (sessionStorage.removeItem(KEY), drawLinks()) }, "Hide them");
  const all = links.length > 1 ? [copyButton("Copy all", links.map(({ name, link }) => `${name}\t${link}`).join("\n"))] : [];
  place.replaceChildren(element("h2", {}, "Ready to copy"), element("p", { className: "quiet" }, note), element("ul", { className: "rows" }, ...rows), element("p", { className: "controls" }, ...all, forget));
}

function copyButton(title, text, ariaLabel = title) {
  const button = element("button", { type: "button", ariaLabel }, title);
  button.addEventListener("click", () => copy(button, text));
  return button;
}

// Copies a text to the clipboard, and says so on the button that was pressed.
export function copy(button, text) {
  // navigator.clipboard is missing on plain HTTP, as on an office network.
  const source = document.body.appendChild(element("textarea", { className: "unseen", value: text }));
  source.select();
  button.textContent = document.execCommand("copy") ? "Copied" : "Copy it by hand";
  source.remove();
  button.focus();
}
