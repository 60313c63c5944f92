// Shows a row of features as a table, with eight values a line under their names.

import { element } from "../elements.js";
import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.row = async (body) => {
  const pairs = (await body.text()).trim().split("\n").map((line) => line.split("\t"));
  const table = element("table", { className: "values", ariaLabel: "The item's features, by number" });
  while (pairs.length) {
    const some = pairs.splice(0, 8);
    table.append(...["th", "td"].map((tag, at) => element("tr", {}, ...some.map((pair) => element(tag, {}, pair[at])))));
  }
  return table;
};
