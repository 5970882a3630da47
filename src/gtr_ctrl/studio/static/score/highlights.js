// The tints behind generated, selected and incomplete bars, and the handles that resize a selection by touch.

import { createElement } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { setBox, updateChildren } from "./geometry.js";
import { addDrawListener, listRows } from "./viewport.js";

const CELL_PADDING_PX = 9;

/** @type {(region: Region | null, cell: DrawnCell) => boolean} */
function containsCell(region, { bar, track }) {
  return (
    !!region && region.first <= bar && bar <= region.last && (!region.tracks.length || region.tracks.includes(track))
  );
}

/** @type {(cell: DrawnCell, className: string) => HTMLElement} */
function createHighlight({ bar, track, left, right, top, bottom }, className) {
  const element = createElement("div", { className, dataset: { bar: String(bar), track: String(track) } });
  const height = bottom - top + 2 * CELL_PADDING_PX;
  return setBox(element, { left, top: top - CELL_PADDING_PX, width: right - left, height });
}

/** @type {(row: DrawnRow, selection: Region) => HTMLElement[]} */
function createHandles(row, selection) {
  const cells = row.cells.filter((cell) => containsCell(selection, cell));
  const start = cells.find((cell) => cell.bar === selection.first);
  const end = cells.findLast((cell) => cell.bar === selection.last);
  return [start && { cell: start, edge: "start", left: start.left }, end && { cell: end, edge: "end", left: end.right }]
    .filter((handle) => handle !== undefined)
    .map(({ cell, edge, left }) => {
      const element = createElement("div", { className: "selection-handle", dataset: { edge } });
      return setBox(element, { left, top: (cell.top + cell.bottom) / 2 });
    });
}

function drawHighlights() {
  const { shown, selection, cursor } = state;
  for (const row of listRows()) {
    const highlights = row.cells.flatMap((cell) => {
      // As in Guitar Pro, the bar that is being typed is not marked.
      const isBeingEdited = cell.bar === cursor?.bar && cell.track === cursor.track;
      const isGenerated = shown?.generated.some((region) => containsCell(region, cell));
      const classNames = [
        isGenerated && "generated",
        containsCell(selection, cell) && (isGenerated ? "selected over-generated" : "selected"),
        !!cursor && cell.hasWrongLength && !isBeingEdited && "wrong-length",
      ];
      return classNames.flatMap((className) => (className ? [createHighlight(cell, className)] : []));
    });
    updateChildren(row.overlay, [...highlights, ...(selection ? createHandles(row, selection) : [])]);
  }
}

addDrawListener(drawHighlights);
subscribe(["shown", "selection", "cursor"], drawHighlights);
