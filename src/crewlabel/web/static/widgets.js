// Holds the widget of each kind of item and question, by the kind's name. Each file in items/ and questions/ registers
// its own.

// An item's widget takes the body that the server sent as a Blob, and resolves to an element, or to null if it cannot be shown.
export const ITEM_WIDGETS = {};

// A question's widget says how its class buttons make an answer:
//   choose(buttons, button)  updates `ariaPressed` after a click on one of them
//   isComplete(chosen)       whether these classes are a whole answer
//   answer(chosen)           the answer to send
//   needsNext                whether only the Next button can send it, and not a click on a class
export const QUESTION_WIDGETS = {};
