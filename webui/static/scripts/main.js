import { drawBoxes } from "./boxes.js";
import { keepDrafts } from "./drafts.js";
import { keepOnlyOne, wordFields } from "./fields.js";
import { loadLater, sendForms } from "./forms.js";
import { offerKeyboard } from "./keyboard.js";
import { followCounter, leaveWithCustomer } from "./kiosk.js";
import { pressByKey } from "./review.js";
import { leaveWhenIdle, waitUntilMoved } from "./session.js";
import { viewTogether } from "./viewer.js";

const each = (selector, start) => document.querySelectorAll(selector).forEach((element) => start(element));

sendForms();
keepDrafts();
wordFields();
offerKeyboard();
each("[data-only-one]", keepOnlyOne);
each("body[data-idle-minutes]", leaveWhenIdle);
each("[data-until-moved]", waitUntilMoved);
each("[data-load]", loadLater);
each("#visit", followCounter);
each("[data-leaves-with]", leaveWithCustomer);
each("[data-viewer]", viewTogether);
each("[data-canvas]", drawBoxes);
each("[aria-keyshortcuts]", pressByKey);
each("[data-print]", (button) => button.addEventListener("click", () => print()));
document.documentElement.dataset.started = "";
