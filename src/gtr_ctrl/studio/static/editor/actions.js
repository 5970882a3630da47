// Everything that the editor can do. The keys, the toolbar and the key reference are all built from these tables.
// The keys are Guitar Pro's, where a browser lets a page have them.

import { showNotice } from "../core/notices.js";
import { enqueue } from "../core/song_session.js";
import { setState, state } from "../core/store.js";
import { updateView } from "../core/view_settings.js";
import { listVisibleTracks, selectBetween } from "../score/selection.js";
import { getBarCount, revealBar } from "../score/viewport.js";
import { previewDigits } from "./cursor.js";
import {
  showAddTrackDialog,
  showBarDialog,
  showBendDialog,
  showChordDialog,
  showRenameTrackDialog,
} from "./dialogs.js";
import { getClipboard, moveCursor, sendCommands } from "./session.js";

const SECOND_DIGIT_TIMEOUT_MS = 1000;

/** @type {{digit: number, time: number} | null} */
let firstDigit = null;

/** Call it on every input but a digit, so that the next digit starts a new number. */
export const resetFretEntry = () => (firstDigit = null);

/** @type {(digit: number, time: number) => void} `time` is the event's, so that a busy page cannot split a number. */
export function enterDigit(digit, time) {
  const previous = firstDigit && time - firstDigit.time < SECOND_DIGIT_TIMEOUT_MS ? firstDigit.digit : null;
  firstDigit = previous === null ? { digit, time } : null;
  sendCommands(() => {
    previewDigits(`${previous ?? ""}${digit}`);
    return { type: "enter_fret", digit, previous };
  });
}

/** @type {(type: string, fields?: object) => () => unknown} */
const bindCommand = (type, fields) => () => sendCommands({ type, ...fields });

/** @type {(type: string, fields?: object) => () => EditCommand} It takes the selection as it is after earlier keys. */
const buildRegionCommand = (type, fields) => () => ({ type, region: state.selection, ...fields });

/** @type {(label: string, direction: string, keys: string[], symbol?: string) => EditorAction} */
function defineMove(label, direction, keys, symbol) {
  const run = () => {
    if (state.selection) setState({ selection: null });
    moveCursor(direction);
  };
  return { label, symbol, keys, run };
}

/** @type {(barStep: number, trackStep: number) => () => unknown} Moves the corner that is opposite the cursor. */
const bindSelectionStep = (barStep, trackStep) => () =>
  enqueue(() => {
    const { cursor, selection } = state;
    if (!cursor) return;
    if (!selection) return selectBetween(cursor, cursor);
    const tracks = listVisibleTracks();
    const selectedTracks = selection.tracks.length ? selection.tracks : tracks;
    const bars = [selection.first, selection.last];
    const edgeTracks = [Math.min(...selectedTracks), Math.max(...selectedTracks)];
    if (cursor.bar > selection.first) bars.reverse();
    if (cursor.track > edgeTracks[0]) edgeTracks.reverse();
    const bar = Math.min(Math.max(bars[1] + barStep, 1), getBarCount());
    const track = tracks[tracks.indexOf(edgeTracks[1]) + trackStep] ?? edgeTracks[1];
    selectBetween({ bar: bars[0], track: edgeTracks[0] }, { bar, track });
    revealBar(bar, { track });
  });

/** @type {(label: string, technique: string, keys?: string[], symbol?: string) => EditorAction} */
function defineTechnique(label, technique, keys, symbol) {
  const run = () => sendCommands(buildRegionCommand("toggle_technique", { technique }));
  return { label, symbol, keys, run, isPressed: (status) => status.techniques.includes(technique) };
}

/** @type {(label: string, value: number, symbol: string) => EditorAction} */
function defineDuration(label, value, symbol) {
  return {
    label,
    symbol,
    run: bindCommand("change_duration", { value }),
    isPressed: (status) => status.value === value,
  };
}

/** @param {boolean} insert */
function pasteBars(insert) {
  const { hiddenTracks = [] } = state.view;
  sendCommands(() =>
    buildRegionCommand("paste_bars", { insert, clipboard: getClipboard() ?? "", hidden_tracks: hiddenTracks })(),
  );
}

async function deleteBars() {
  await sendCommands(buildRegionCommand("delete_bars"));
  setState({ selection: null });
}

/** Removing a track renumbers those after it. */
async function removeTrack() {
  await enqueue(() => {});
  const { cursor, shown } = state;
  await sendCommands({ type: "remove_track" });
  if (!cursor || state.shown?.version?.tracks.length === shown?.version?.tracks.length) return;
  const hiddenTracks = (state.view.hiddenTracks ?? []).map((track) => (track > cursor.track ? track - 1 : track));
  setState({ selection: null });
  updateView({ hiddenTracks });
  showNotice("removed the track; Undo brings it back", { key: "editor" });
}

export const arrowActions = [
  defineMove("Previous beat", "left", ["ArrowLeft"], "←"),
  defineMove("String above", "up", ["ArrowUp"], "↑"),
  defineMove("String below", "down", ["ArrowDown"], "↓"),
  defineMove("Next beat", "right", ["ArrowRight"], "→"),
];

/** @type {EditorAction[]} */
const navigationActions = [
  defineMove("First beat of the bar", "bar_start", ["Home"]),
  defineMove("Last beat of the bar", "bar_end", ["End"]),
  defineMove("Previous bar", "previous_bar", ["Mod+ArrowLeft"]),
  defineMove("Next bar", "next_bar", ["Mod+ArrowRight"]),
  defineMove("Previous track", "previous_track", ["Mod+ArrowUp"]),
  defineMove("Next track", "next_track", ["Mod+ArrowDown"]),
  defineMove("First bar", "first_bar", ["Mod+Home"]),
  defineMove("Last bar", "last_bar", ["Mod+End"]),
  { label: "Select to the left", keys: ["Shift+ArrowLeft"], run: bindSelectionStep(-1, 0) },
  { label: "Select to the right", keys: ["Shift+ArrowRight"], run: bindSelectionStep(1, 0) },
  { label: "Select upwards", keys: ["Shift+ArrowUp"], run: bindSelectionStep(0, -1) },
  { label: "Select downwards", keys: ["Shift+ArrowDown"], run: bindSelectionStep(0, 1) },
  {
    label: "Select all",
    keys: ["Mod+A"],
    run: () => selectBetween({ bar: 1, track: 1 }, { bar: getBarCount(), track: Infinity }),
  },
];

/** @type {EditorAction} */
export const deleteAction = {
  label: "Delete the note, the rest or the selected notes",
  symbol: "⌫",
  keys: ["Delete", "Backspace"],
  run: () => sendCommands(() => (state.selection ? buildRegionCommand("clear_bars")() : { type: "delete_note" })),
};

// The symbols are SMuFL code points, which the music font draws.
export const durationActions = [
  defineDuration("Whole note", 1, "\uECA2"),
  defineDuration("Half note", 2, "\uECA3"),
  defineDuration("Quarter note", 4, "\uECA5"),
  defineDuration("Eighth note", 8, "\uECA7"),
  defineDuration("Sixteenth note", 16, "\uECA9"),
  defineDuration("Thirty-second note", 32, "\uECAB"),
];

/** @type {EditorAction[]} */
export const rhythmActions = [
  {
    label: "Dot",
    keys: [".", "*"],
    run: bindCommand("change_duration", { value: "dot" }),
    isPressed: (status) => status.dots > 0,
  },
  {
    label: "Triplet",
    keys: ["/"],
    run: bindCommand("change_duration", { value: "triplet" }),
    isPressed: (status) => status.tuplet > 1,
  },
  { label: "Rest", keys: ["R"], run: bindCommand("set_rest"), isPressed: (status) => status.is_rest },
  { label: "Tie", keys: ["L"], run: bindCommand("toggle_tie"), isPressed: (status) => status.tie },
];

/** @type {EditorAction[]} */
export const beatActions = [
  { label: "Shorter", keys: ["+", "="], run: bindCommand("change_duration", { value: "shorter" }) },
  { label: "Longer", keys: ["-"], run: bindCommand("change_duration", { value: "longer" }) },
  { label: "Insert a beat", keys: ["Insert", "Shift+Enter"], run: bindCommand("insert_beat") },
  { label: "Delete the beat", keys: ["Shift+Delete", "Shift+Backspace"], run: bindCommand("delete_beat") },
  { label: "Copy the beat to the end of the bar", keys: ["C"], run: bindCommand("repeat_beat") },
  { label: "Chord name…", keys: ["A"], run: showChordDialog },
  { label: "Switch between voices 1 and 2", run: bindCommand("switch_voice") },
];

/** @type {EditorAction[]} */
export const techniqueActions = [
  defineTechnique("Palm mute", "palm_mute", ["P"]),
  defineTechnique("Let ring", "let_ring", ["I"]),
  defineTechnique("Dead note", "dead", ["X"]),
  defineTechnique("Ghost note", "ghost", ["O"]),
  defineTechnique("Hammer-on or pull-off", "hammer", ["H"]),
  defineTechnique("Legato slide", "legato_slide", ["S"]),
  defineTechnique("Shift slide", "shift_slide", ["Shift+S"]),
  defineTechnique("Slide in from below", "slide_in_below"),
  defineTechnique("Slide out downwards", "slide_out_down"),
  { label: "Bend…", keys: ["B"], run: showBendDialog, isPressed: (status) => status.techniques.includes("bend") },
  defineTechnique("Vibrato", "vibrato", ["V"]),
  defineTechnique("Wide vibrato", "wide_vibrato", ["Shift+V"]),
  defineTechnique("Natural harmonic", "natural_harmonic", ["Y"]),
  defineTechnique("Pinch harmonic", "pinch_harmonic", ["Shift+Y"]),
  defineTechnique("Accent", "accent", [";"]),
  defineTechnique("Heavy accent", "heavy_accent", [":"]),
  defineTechnique("Staccato", "staccato", ["!"]),
  defineTechnique("Tremolo picking", "tremolo_picking"),
];

/** @type {EditorAction[]} */
export const barActions = [
  { label: "Section, tempo and time signature…", keys: ["Shift+T"], run: showBarDialog },
  { label: "Insert a bar before", keys: ["Mod+Insert"], run: bindCommand("insert_bar") },
  { label: "Insert a bar after", keys: ["Mod+B"], run: bindCommand("insert_bar", { after: true }) },
  { label: "Delete the bars", keys: ["Mod+Delete", "Mod+Backspace"], run: deleteBars },
  { label: "Copy", keys: ["Mod+C"], run: () => sendCommands(buildRegionCommand("copy_bars")) },
  {
    label: "Cut",
    keys: ["Mod+X"],
    run: () => sendCommands(buildRegionCommand("copy_bars"), buildRegionCommand("clear_bars")),
  },
  { label: "Paste", keys: ["Mod+V"], run: () => pasteBars(false) },
  { label: "Paste as new bars", keys: ["Mod+Shift+V"], run: () => pasteBars(true) },
  {
    label: "Open a repeat",
    keys: ["["],
    run: bindCommand("toggle_repeat", { sign: "open" }),
    isPressed: (status) => status.repeat_open,
  },
  {
    label: "Close a repeat",
    keys: ["]"],
    run: bindCommand("toggle_repeat", { sign: "close" }),
    isPressed: (status) => status.repeat_plays > 0,
  },
];

/** @type {EditorAction[]} */
export const trackActions = [
  { label: "Add an empty track…", run: showAddTrackDialog },
  { label: "Rename the track…", run: showRenameTrackDialog },
  { label: "Remove the track", run: removeTrack },
];

/** By their group in the key reference. */
export const actionGroups = {
  "Moving and selecting": [...arrowActions, ...navigationActions],
  "Notes and beats": [
    deleteAction,
    { label: "Add or remove the drum at the cursor", keys: ["Enter"], run: bindCommand("toggle_drum") },
    ...rhythmActions,
    ...beatActions,
  ],
  Techniques: techniqueActions,
  Bars: barActions,
};
