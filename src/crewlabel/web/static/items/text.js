// Shows a text, below its shown columns.

import { partsWidget } from "../parts.js";
import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.text = partsWidget;
