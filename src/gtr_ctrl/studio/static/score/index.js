// The score view. It draws `state.shown` in #score-view, and sets `state.selection`.

import "./options.js";
import "./loading.js";
import "./highlights.js";
import "./selection.js";

export { showPlayhead } from "./playhead.js";
export { renderForPrint } from "./printing.js";
export { revealBar } from "./viewport.js";
