// Sends the form that adds a webhook.

import { FORMS, post } from "./forms.js";

FORMS["add-webhook"] = (form) => {
  const given = new FormData(form);
  // With every box ticked, it also gets the events that later versions bring.
  const isAll = !form.querySelector("[name=events]:not(:checked)");
  return post("webhooks/add", { receiver: given.get("receiver"), events: isAll ? null : given.getAll("events") });
};
