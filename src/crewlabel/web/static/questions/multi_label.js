// Handles a question that takes any number of classes: a click adds one or takes it away.

import { QUESTION_WIDGETS } from "../widgets.js";

QUESTION_WIDGETS.multi_label = {
  choose: (_, button) => (button.ariaPressed = button.ariaPressed !== "true"),
  isComplete: () => true,
  answer: (chosen) => chosen,
  needsNext: true,
};
