// Shows a text as one paragraph.

import { paragraph } from "../elements.js";
import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.text = async (body) => paragraph(await body.text(), "text");
