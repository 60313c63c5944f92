// Sends the forms that add a question, and that make a class from a cluster or a group of written answers.

import { FORMS, fields, post } from "./forms.js";

FORMS["add-question"] = (form) => {
  const { title, classes, kind, condition } = fields(form);
  return post("questions/add", { name: title, classes, kind: kind.replace("+required", ""), required: kind.endsWith("+required"), only_if: JSON.parse(condition) });
};

function listenToClusters() {
  for (const { id } of document.querySelectorAll(".cluster")) {
    FORMS[id] = (form) => {
      const given = new FormData(form);
      const [made, { question, written }] = [{ name: given.get("title"), items: given.getAll("items") }, form.dataset];
      return written ? post("written/class", { ...made, written, question: given.get("into") }) : post("classes/add", { ...made, question });
    };
  }
}

addEventListener("redrawn", listenToClusters);
listenToClusters();
