// Describes one item's answer to the server, with what the page showed when it was given.

// Returns the body for `decisions/answer`. `shown` has the owner's earlier labels, and `key` is made up for this answer.
export function answerBody(item, answers, shown, picked = false) {
  const names = (group) => [...group.querySelectorAll("[data-answer]")].map(({ dataset }) => dataset.answer);
  const classes = Object.fromEntries([...document.querySelectorAll("[data-question].question")].map((group) => [group.dataset.question, names(group)]));
  return { key: crypto.getRandomValues(new Uint32Array(4)).join("-"), item, answers, shown, classes, picked };
}
