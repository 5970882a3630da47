// The editor's keys.

import { describeKeys, formatKeyCombination, MODIFIER_LABEL } from "../core/commands.js";
import { isTextInput } from "../core/dom.js";
import { setState, state } from "../core/store.js";
import { scrollElement } from "../score/viewport.js";
import { actionGroups, enterDigit, resetFretEntry } from "./actions.js";
import { openEditor } from "./cursor.js";
import { closeEditor } from "./session.js";

const actions = Object.values(actionGroups).flat();
const actionsByKey = new Map(actions.flatMap((action) => (action.keys ?? []).map((key) => [key, action])));
// With a selection, these work before the cursor is shown.
const SELECTION_KEYS = /^(Mod\+(Shift\+)?[CXV]|(Mod\+)?(Delete|Backspace))$/;

/** @type {(keys: string[]) => string} */
export const formatKeys = (keys) =>
  keys
    .join(", ")
    .replaceAll("Mod", MODIFIER_LABEL)
    .replace(/Arrow(\w+)/g, (_, direction) => "←↑→↓"[["Left", "Up", "Right", "Down"].indexOf(direction)]);

/** @type {(target: Element, combination: string) => boolean} Typing goes on after a click on a button such as Play. */
function isEditorTarget(target, combination) {
  if (target === scrollElement || target === document.body) return true;
  if (isTextInput(target) || target.closest("dialog, [popover], #arrangement")) return false;
  return target.matches("button") && combination !== "Enter";
}

/** @type {(event: KeyboardEvent) => string} */
function getCombination(event) {
  const isAltGraph = event.getModifierState("AltGraph"); // Windows reports it as Ctrl+Alt
  return isAltGraph ? event.key : formatKeyCombination(event);
}

/** @type {(event: KeyboardEvent, combination: string) => boolean} Returns whether the key was the editor's. */
function handleKey(event, combination) {
  if (!state.cursor) {
    const usesSelection = !!state.selection && SELECTION_KEYS.test(combination);
    if (event.target !== scrollElement || !(usesSelection || combination === "Enter")) return false;
    openEditor();
    if (!usesSelection || !state.cursor) return true;
  }
  if (/^\d$/.test(combination)) {
    if (!event.repeat) enterDigit(Number(combination), event.timeStamp);
    return true;
  }
  if (event.key !== "Shift") resetFretEntry(); // a French keyboard needs Shift for digits
  if (combination !== "Escape") actionsByKey.get(combination)?.run();
  else if (state.selection) setState({ selection: null });
  else closeEditor();
  return combination === "Escape" || actionsByKey.has(combination);
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (!event.key || event.defaultPrevented || !(target instanceof Element) || !scrollElement.clientWidth) return;
  const combination = getCombination(event);
  if (document.querySelector("dialog:modal, :popover-open.menu") || !isEditorTarget(target, combination)) return;
  if (handleKey(event, combination)) event.preventDefault();
});
scrollElement.addEventListener("pointerdown", resetFretEntry);

describeKeys("Notes and beats", [
  ["Enter", "Start editing, while the score has the focus"],
  ["Escape", "Clear the selection, or stop editing"],
  ["0–9", "Type a fret, or a drum's MIDI number"],
]);
for (const [group, groupActions] of Object.entries(actionGroups)) {
  describeKeys(
    group,
    groupActions.flatMap(({ keys, label }) => (keys ? [[formatKeys(keys), label]] : [])),
  );
}
