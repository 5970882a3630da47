// Draws the editor's cursor, and places it on a click.

import { createElement } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { findNearest, getLineSpacing, setBox } from "../score/geometry.js";
import { addClickListener } from "../score/selection.js";
import { addDrawListener, findRow, listVisibleRows } from "../score/viewport.js";
import { closeEditor, placeCursor } from "./session.js";

const CURSOR_WIDTH_PX = 22;
const MIN_CURSOR_HEIGHT_PX = 13;
const MAX_NEW_BEAT_OFFSET_PX = 44;

const cursorElement = createElement("div", { className: "editor-cursor" });

/** @type {(cell: DrawnCell, beats: DrawnBeat[]) => number} The x of the beat that typing would append. */
function getNewBeatX(cell, beats) {
  const lastBeat = beats.at(-1);
  if (!lastBeat) return cell.voices[0][0]?.x ?? cell.left;
  return lastBeat.x + Math.min((cell.right - lastBeat.x) * 0.6, MAX_NEW_BEAT_OFFSET_PX);
}

/** @param {string} digits They are shown in the cursor until the server's response replaces them. */
export function previewDigits(digits) {
  cursorElement.textContent = digits;
}

function drawCursor() {
  const { cursor, editor } = state;
  previewDigits("");
  const row = cursor && findRow(cursor.bar);
  const cell = cursor && row?.cells.find(({ bar, track }) => bar === cursor.bar && track === cursor.track);
  if (!cursor || !row || !cell) return cursorElement.remove();
  const beats = cell.voices[cursor.voice - 1] ?? [];
  const x = beats[cursor.beat - 1]?.x ?? getNewBeatX(cell, beats);
  const lineSpacing = getLineSpacing(cell);
  const drum = editor?.cursor.track === cursor.track ? editor.status.drum : null;
  const lineIndex = cell.stringCount ? cursor.string - 1 : drum && drum.step / 2;
  // A keyboard has no line for a string, so there the cursor spans the staff.
  const height = lineIndex === null ? cell.bottom - cell.staffTop : Math.max(lineSpacing * 1.5, MIN_CURSOR_HEIGHT_PX);
  const top = lineIndex === null ? cell.staffTop : cell.staffTop + lineIndex * lineSpacing - height / 2;
  setBox(cursorElement, { left: x - CURSOR_WIDTH_PX / 2, top, width: CURSOR_WIDTH_PX, height });
  if (cursorElement.parentNode !== row.canvas) row.canvas.append(cursorElement);
}

/** @param {ScoreHit} hit */
function placeCursorAt({ cell, x, y }) {
  const linePosition = (y - cell.staffTop) / getLineSpacing(cell);
  const string = Math.min(Math.max(Math.round(linePosition) + 1, 1), cell.stringCount || 1);
  const currentVoice = state.cursor?.track === cell.track ? state.cursor.voice : 1;
  const targets = cell.voices.flatMap((beats, voiceIndex) =>
    beats.map((beat, beatIndex) => ({ ...beat, voice: voiceIndex + 1, beat: beatIndex + 1 })),
  );
  const [firstVoice] = cell.voices;
  if (cell.hasWrongLength) {
    const tick = firstVoice.at(-1)?.tick ?? 0;
    targets.push({ x: getNewBeatX(cell, firstVoice), tick, strings: [], voice: 1, beat: firstVoice.length + 1 });
  }
  // Of simultaneous beats in several voices, the one with a note on the string wins, and then the current voice.
  const target = findNearest(
    targets,
    (beat) =>
      Math.abs(beat.x - x) - 4 * Number(beat.strings.includes(string)) - 2 * Number(beat.voice === currentVoice),
  );
  const position = { track: cell.track, bar: cell.bar, beat: target?.beat ?? 1, string, voice: target?.voice ?? 1 };
  placeCursor(position, target?.tick ?? 0, Math.round(2 * linePosition));
}

/** Shows the cursor at the start of the selection, or else of the first row in view. */
export function openEditor() {
  const cell = listVisibleRows()[0]?.cells[0];
  if (!cell || !state.shown?.version) return;
  const { selection } = state;
  const track = selection?.tracks[0] ?? cell.track;
  placeCursor({ track, bar: selection?.first ?? cell.bar, beat: 1, string: 1, voice: 1 }, 0);
}

addClickListener((hit) => (hit && state.shown?.version ? placeCursorAt(hit) : closeEditor()));
addDrawListener(drawCursor);
subscribe(["cursor"], drawCursor);
subscribe(["view"], ({ cursor, view }, previous) => {
  const isNewlyHidden =
    view.hiddenTracks !== previous.view.hiddenTracks && view.hiddenTracks?.includes(cursor?.track ?? 0);
  if (isNewlyHidden) closeEditor(); // typing must not change a track that cannot be seen
});
