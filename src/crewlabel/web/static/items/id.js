// Shows an item that has only an id. The server sends an empty body where the id is a file's name.

import { paragraph } from "../elements.js";
import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.id = async (body) => (body.size ? paragraph(await body.text(), "text") : null);
