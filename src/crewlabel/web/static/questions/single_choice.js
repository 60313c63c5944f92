// Handles a question that takes one class: a click replaces the earlier choice.

import { QUESTION_WIDGETS } from "../widgets.js";

QUESTION_WIDGETS.single_choice = {
  choose: (buttons, button) => buttons.forEach((each) => (each.ariaPressed = each === button)),
  isComplete: (chosen) => chosen.length > 0,
  answer: (chosen) => chosen[0],
  needsNext: false,
};
