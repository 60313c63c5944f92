// Shows a pair's sides beside each other, below their prompt.

import { partsWidget } from "../parts.js";
import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.pair = partsWidget;
