// Shows a conversation, message by message.

import { partsWidget } from "../parts.js";
import { ITEM_WIDGETS } from "../widgets.js";

ITEM_WIDGETS.conversation = partsWidget;
