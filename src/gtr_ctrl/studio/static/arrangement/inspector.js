// The chords, track controls and actions of the selected cells.

import { registerCommand } from "../core/commands.js";
import { createButton, createElement, createIcon, formatCount, formatSentence } from "../core/dom.js";
import { attachMenu, createMenuItem } from "../core/menus.js";
import { getErrorMessage } from "../core/notices.js";
import { state, subscribe } from "../core/store.js";
import { getCellSettings, grid, isSelectionLocked, toggleSelectionLock, updateSelectedCells } from "./cells.js";
import { listUnlockedCells, requestCellTakes } from "./requests.js";

/** @type {Record<string, string>} By the kinds of `ArrangementTrack.controls`. */
const CONTROL_LABELS = {
  role: "Role",
  texture: "Texture",
  technique: "Technique",
  onset_count: "Rhythm",
  register: "Register",
};
const MIXED_VALUE = "(mixed)";
const DEFAULT_TAKE_COUNT = 3;
const MAX_MENU_SEMITONES = 12;

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
const createField = (label, control) => createElement("label", { className: "field" }, label, control);

/** @type {(value: string, label?: string) => HTMLOptionElement} */
const createOption = (value, label = value) => createElement("option", { value }, label);

const errorMessage = createElement("p", { className: "cell-error", role: "alert" });
const hint = createElement("p", { className: "hint" });
const chordsInput = createElement("input", {
  autocapitalize: "off",
  spellcheck: false,
  oninput: () => updateSelectedCells(() => ({ chords: chordsInput.value.trim() })),
});
const controlSelects = Object.entries(CONTROL_LABELS).map(([kind, label]) => {
  const select = createElement("select", { ariaLabel: label, onchange: () => setControl(kind, select.value) });
  return { kind, select, field: createField(label, select) };
});
const takesSelect = createElement(
  "select",
  { ariaLabel: "Takes of the cells" },
  ...[1, 2, 3, 4].map((count) => createOption(String(count), formatCount(count, "take"))),
);
takesSelect.value = String(DEFAULT_TAKE_COUNT);

/** @type {(kind: string, name: string) => void} */
function setControl(kind, name) {
  updateSelectedCells(({ controls }, { row }) =>
    !name || grid.arrangement.tracks[row].controls[kind]?.includes(name)
      ? { controls: { ...controls, [kind]: name } }
      : {},
  );
}

/** @type {(action: string, cells: CellIndex[], options?: Record<string, unknown>) => Promise<void>} */
async function runAction(action, cells, options = {}) {
  errorMessage.textContent = "";
  const takes = ["regenerate", "vary"].includes(action) ? Number(takesSelect.value) : undefined;
  try {
    await requestCellTakes(action, cells, { ...options, takes });
  } catch (error) {
    errorMessage.textContent = formatSentence(getErrorMessage(error));
    errorMessage.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Returns a button, and the menu that it opens.
 * @param {string} label
 * @param {string} action
 * @param {[string, Record<string, unknown>][]} choices The label and the options of each item.
 */
function createActionMenu(label, action, choices) {
  const button = createButton(label, null);
  const menu = attachMenu(button, () =>
    choices.map(([itemLabel, options]) => createMenuItem(itemLabel, () => runAction(action, grid.selection, options))),
  );
  menu.classList.add(`${action}-menu`);
  return { button, menu };
}

/** @type {[string, Record<string, unknown>][]} */
const transpositions = Array.from({ length: MAX_MENU_SEMITONES }, (_, index) => index + 1).flatMap((semitones) => [
  [`Down ${formatCount(semitones, "semitone")}`, { semitones: -semitones }],
  [`Up ${formatCount(semitones, "semitone")}`, { semitones }],
]);
const actionMenus = [
  createActionMenu("Vary", "vary", [
    ["A little", { amount: 0.2 }],
    ["A lot", { amount: 0.6 }],
    ["Pitches only", { keep: "rhythm" }],
    ["Rhythm only", { keep: "pitches" }],
  ]),
  createActionMenu("Simplify", "simplify", [
    ["A little easier", { amount: 0.25 }],
    ["Much easier", { amount: 0.6 }],
  ]),
  createActionMenu("Harmonise", "harmonize", [
    ["In thirds", { interval: "thirds" }],
    ["In sixths", { interval: "sixths" }],
  ]),
  createActionMenu("Transpose", "transpose", transpositions),
];
const regenerateButton = createButton("", () => runAction("regenerate", grid.selection), { className: "primary" });
const restButton = createButton("Regenerate all unlocked", () => runAction("regenerate", listUnlockedCells()));
const lockButton = createButton("", toggleSelectionLock);
const fields = createElement(
  "div",
  { className: "cell-fields" },
  createField("Chords", chordsInput),
  ...controlSelects.map(({ field }) => field),
);
const actions = createElement(
  "div",
  { className: "cell-actions" },
  regenerateButton,
  lockButton,
  ...actionMenus.flatMap(({ button, menu }) => [button, menu]),
  restButton,
  takesSelect,
);
export const inspectorElement = createElement("div", { className: "inspector" }, errorMessage, actions, fields, hint);

/** @type {(values: string[]) => string} */
const getCommonValue = (values) => (new Set(values).size > 1 ? MIXED_VALUE : (values[0] ?? ""));

function renderFields() {
  const { selection, arrangement } = grid;
  const chords = getCommonValue(selection.map((cell) => getCellSettings(cell).chords));
  const currentChords = getCommonValue(selection.map(({ column }) => arrangement.sections[column].chords));
  if (document.activeElement !== chordsInput) chordsInput.value = chords === MIXED_VALUE ? "" : chords;
  chordsInput.placeholder = chords || (currentChords === MIXED_VALUE ? "Em C G D" : `now ${currentChords}`);
  for (const { kind, select, field } of controlSelects) {
    const cells = selection.filter(({ row }) => arrangement.tracks[row].controls[kind]);
    const names = new Set(cells.flatMap(({ row }) => arrangement.tracks[row].controls[kind]));
    const value = getCommonValue(cells.map((cell) => getCellSettings(cell).controls[kind] ?? ""));
    const mixedOptions = value === MIXED_VALUE ? [createElement("option", { disabled: true }, MIXED_VALUE)] : [];
    select.replaceChildren(...mixedOptions, createOption("", "any"), ...[...names].map((name) => createOption(name)));
    select.value = value;
    field.hidden = !cells.length;
  }
}

function renderInspector() {
  const { selection } = grid;
  const isCurrent = !!grid.versionId && grid.versionId === state.shown?.version?.id;
  const unlockedCount = selection.filter((cell) => !getCellSettings(cell).isLocked).length;
  regenerateButton.textContent = unlockedCount ? `Regenerate ${formatCount(unlockedCount, "cell")}` : "Regenerate";
  regenerateButton.disabled = !(isCurrent && unlockedCount);
  restButton.disabled = !(isCurrent && listUnlockedCells().length);
  for (const { button } of actionMenus) button.disabled = !(isCurrent && selection.length);
  const isLocked = isSelectionLocked();
  lockButton.replaceChildren(createIcon(isLocked ? "unlock" : "lock"), isLocked ? "Unlock" : "Lock");
  lockButton.disabled = fields.hidden = !selection.length;
  hint.hidden = !fields.hidden;
  renderFields();
}

hint.textContent = "Choose cells, or a whole section or track by its name. Lock what is good, and regenerate the rest.";
grid.events.addEventListener("change", () => {
  errorMessage.textContent = "";
  chordsInput.blur(); // it must show the chords of the new selection
  renderInspector();
});
subscribe(["view", "shown"], () => state.pane === "arrangement" && renderInspector());
registerCommand({
  label: "Regenerate the selected cells",
  group: "Arrangement",
  keys: ["Mod+Enter"],
  worksInInputs: true,
  isEnabled: () => !!document.activeElement?.closest("#arrangement"),
  run: () => regenerateButton.click(),
});
