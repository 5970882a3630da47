// The note editor. It turns clicks and keys into the commands of gtr_ctrl.editor.commands.

import "./cursor.js";
import "./keyboard.js";
import "./toolbar.js";
import { subscribe } from "../core/store.js";
import { revealBar } from "../score/viewport.js";

// This follows the toolbar's update, which can shrink the score. Showing another take under the cursor does not scroll.
subscribe(["editor"], ({ editor }) => {
  if (editor?.isUserInput) revealBar(editor.cursor.bar, { track: editor.cursor.track });
});
