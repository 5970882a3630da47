// The editor's buttons, its keypad for touch screens, and the description of the cursor.

import { createButton, createElement, formatTrackName, getElement } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { scrollElement } from "../score/viewport.js";
import {
  arrowActions,
  barActions,
  beatActions,
  deleteAction,
  durationActions,
  enterDigit,
  resetFretEntry,
  rhythmActions,
  techniqueActions,
  trackActions,
} from "./actions.js";
import { openEditor } from "./cursor.js";
import { formatKeys } from "./keyboard.js";
import { closeEditor, sendCommands } from "./session.js";

const toolbar = getElement("editor-toolbar");
/** @type {Map<HTMLButtonElement, EditorAction>} */
const toggleButtons = new Map();

/** @param {EditorAction} action */
function createActionButton(action) {
  const { label, symbol, keys } = action;
  const title = keys ? `${label} (${formatKeys(keys.slice(0, 1))})` : label;
  const run = () => {
    resetFretEntry();
    action.run();
  };
  const button = createButton(symbol ?? label, run, { ariaLabel: label, title });
  if (action.isPressed) toggleButtons.set(button, action);
  return button;
}

/** @type {(label: string, actions: EditorAction[]) => HTMLElement[]} */
function createMenu(label, actions) {
  const items = actions.map((action) => {
    const item = createActionButton(action);
    if (action.keys) item.append(createElement("kbd", {}, formatKeys(action.keys.slice(0, 1))));
    return item;
  });
  const menu = createElement("div", { className: "menu editor-menu", popover: "auto", ariaLabel: label }, ...items);
  menu.addEventListener("click", () => menu.hidePopover(), { capture: true });
  return [createButton(label, null, { popoverTargetElement: menu }), menu];
}

/** @type {(className: string, children: HTMLElement[]) => HTMLElement} */
const createGroup = (className, children) => createElement("div", { className }, ...children);

const digitButtons = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0].map((digit) =>
  createButton(String(digit), (event) => enterDigit(digit, event.timeStamp)),
);
const digitGroup = createGroup("editor-digits", digitButtons);
const drumGroup = createGroup("editor-drums", []);
const statusElement = createElement("output", { className: "editor-status" });
const openButton = createButton("Edit notes", openEditor, { className: "quiet", title: "Or click a beat" });

toolbar.append(
  createGroup("editor-heading", [statusElement, createButton("Done", closeEditor, { className: "quiet" })]),
  createGroup("editor-tools", [
    createGroup("editor-durations", durationActions.map(createActionButton)),
    createGroup("editor-rhythm", rhythmActions.map(createActionButton)),
    createGroup("editor-menus", [
      ...createMenu("Technique", techniqueActions),
      ...createMenu("Beat", beatActions),
      ...createMenu("Bar", barActions),
      ...createMenu("Track", trackActions),
    ]),
  ]),
  drumGroup,
  digitGroup,
  createGroup("editor-arrows", [...arrowActions, deleteAction].map(createActionButton)),
);
openButton.classList.add("laptop-only");
getElement("score-options").prepend(openButton);

/** @param {EditorState} editor */
function formatStatus({ cursor, status }) {
  const barBeats = Number.parseInt(status.time, 10);
  const isIncomplete = status.filled_beats !== barBeats;
  return [
    `Bar ${cursor.bar}${isIncomplete ? ` (${status.filled_beats} of ${barBeats} beats)` : ""}`,
    cursor.voice > 1 && `voice ${cursor.voice}`,
    status.drum?.name ?? `string ${cursor.string}${status.fret === null ? "" : `, fret ${status.fret}`}`,
    formatTrackName(status.track_name, cursor.track - 1),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {EditorStatus["kit"]} kit */
function updateDrumButtons(kit) {
  if (kit.length && !drumGroup.children.length) {
    const toggleDrum = (/** @type {number} */ drum) => () => sendCommands({ type: "toggle_drum", drum });
    drumGroup.append(...kit.map(({ name, number }) => createButton(name, toggleDrum(number), { title: `${number}` })));
  }
  for (const [index, { is_played }] of kit.entries()) drumGroup.children[index].ariaPressed = String(is_played);
  drumGroup.hidden = !kit.length;
  digitGroup.hidden = kit.length > 0;
}

function updateToolbar() {
  const { cursor, editor } = state;
  toolbar.hidden = !cursor;
  openButton.hidden = !!cursor;
  updateDrumButtons(editor?.status.kit ?? []);
  statusElement.value = editor ? formatStatus(editor) : "";
  for (const [button, action] of toggleButtons)
    button.ariaPressed = String(!!editor && action.isPressed?.(editor.status));
}

// A click on a button leaves the focus in the score, so that Space and Enter do not press it again.
toolbar.addEventListener("mousedown", (event) => event.preventDefault());
openButton.addEventListener("click", () => scrollElement.focus());
subscribe(["cursor", "editor"], updateToolbar);
updateToolbar();
