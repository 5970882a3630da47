// Keyboard shortcuts that work anywhere in the page, and their descriptions for the help dialog.

import { isTextInput } from "./dom.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string} [group]
 * @property {string[]} keys Such as "Space" or "Mod+Shift+Z", where Mod is Ctrl or Command.
 * @property {() => unknown} run
 * @property {() => boolean} [isEnabled]
 * @property {boolean} [worksInInputs]
 */

export const MODIFIER_LABEL = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";

/** @type {Command[]} */
const commands = [];
/** @type {Map<string, string[][]>} Pairs of keys and a description, by group. */
export const keyDescriptions = new Map();
/** @type {EventTarget | null} */
let pointerFocusedElement = null;
let isPointerLastInput = false;

/** @param {Command} command */
export function registerCommand(command) {
  commands.push(command);
  describeKeys(command.group ?? "General", [[command.keys.join(", "), command.label]]);
}

/**
 * @param {string} group
 * @param {string[][]} rows Pairs of keys and a description.
 */
export function describeKeys(group, rows) {
  const localizedRows = rows.map(([keys, description]) => [keys.replaceAll("Mod", MODIFIER_LABEL), description]);
  keyDescriptions.set(group, [...(keyDescriptions.get(group) ?? []), ...localizedRows]);
}

/** @param {KeyboardEvent} event */
export function formatKeyCombination({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const isSymbol = /^[^\p{L} ]$/u.test(key); // whether a symbol needs Shift depends on the keyboard layout
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  const modifiers = [(ctrlKey || metaKey) && "Mod", altKey && "Alt", shiftKey && !isSymbol && "Shift"];
  return [...modifiers.filter(Boolean), name].join("+");
}

/**
 * Space presses a button that was reached with the keyboard. After a click, it still plays and pauses.
 * @param {Element} target
 * @param {string} combination
 */
function activatesControl(target, combination) {
  if (!target.matches("button, summary, a, [type=checkbox]")) return false;
  return combination === "Enter" || (combination === "Space" && target !== pointerFocusedElement);
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const { target } = event;
  isPointerLastInput = false;
  // Autofill dispatches keydown events that have no key.
  if (!event.key || event.defaultPrevented || !(target instanceof Element)) return;
  const combination = formatKeyCombination(event);
  if (document.querySelector("dialog:modal") || activatesControl(target, combination)) return;
  if (combination === "Escape" && document.querySelector(":popover-open")) return;
  const command = commands.find(
    ({ keys, worksInInputs, isEnabled }) =>
      keys.includes(combination) && (worksInInputs || !isTextInput(target)) && (isEnabled?.() ?? true),
  );
  if (!command) return;
  event.preventDefault();
  if (!event.repeat || /^Mod.*[ZY]$|Arrow/.test(combination)) command.run();
}

addEventListener("keydown", handleKeyDown);
addEventListener("pointerdown", () => (isPointerLastInput = true), { capture: true });
addEventListener("pointerup", () => setTimeout(() => (isPointerLastInput = false)), { capture: true });
addEventListener("focusin", ({ target }) => (pointerFocusedElement = isPointerLastInput ? target : null));
