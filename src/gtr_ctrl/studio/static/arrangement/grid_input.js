// Selecting cells with the mouse, by touch and with the keyboard. A header stands for its row or column.

import { describeKeys } from "../core/commands.js";
import {
  grid,
  isSameCell,
  isSelected,
  listAllCells,
  listCellsBetween,
  selectCells,
  toggleSelectionLock,
} from "./cells.js";
import { findCell, getCellElement, gridElement } from "./grid_view.js";

/** @type {Record<string, (cell: CellIndex) => CellIndex>} */
const MOVES = {
  ArrowLeft: ({ column, row }) => ({ column: column - 1, row }),
  ArrowRight: ({ column, row }) => ({ column: column + 1, row }),
  ArrowUp: ({ column, row }) => ({ column, row: row - 1 }),
  ArrowDown: ({ column, row }) => ({ column, row: row + 1 }),
  Home: ({ row }) => ({ column: 0, row }),
  End: ({ row }) => ({ column: grid.arrangement.sections.length - 1, row }),
};

/** @type {CellIndex | null} The corner from which Shift and dragging extend the selection. */
let anchor = null;
let isDragging = false;
let lastPointerType = "";

/** @type {(start: CellIndex, end: CellIndex) => CellIndex[]} */
function listCoveredCells(start, end) {
  const corners = listCellsBetween(start, end);
  const isCovered = (/** @type {CellIndex} */ { column, row }) =>
    corners.some((corner) => [column, -1].includes(corner.column) && [row, -1].includes(corner.row));
  return listAllCells().filter(isCovered);
}

/** @param {CellIndex} cell */
function toggleCell(cell) {
  const cells = listCoveredCells(cell, cell);
  const otherCells = grid.selection.filter((selected) => !cells.some((covered) => isSameCell(covered, selected)));
  anchor = cell;
  selectCells(cells.every(isSelected) ? otherCells : [...otherCells, ...cells]);
}

/** @type {(cell: CellIndex, extendsSelection: boolean) => void} */
function selectCell(cell, extendsSelection) {
  anchor = extendsSelection && anchor && getCellElement(anchor) ? anchor : cell;
  selectCells(listCoveredCells(anchor, cell));
}

gridElement.addEventListener("focusin", ({ target }) => {
  if (!(target instanceof HTMLElement) || !findCell(target)) return;
  gridElement.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  target.tabIndex = 0;
});

gridElement.addEventListener("pointerdown", (event) => {
  lastPointerType = event.pointerType;
  const cell = findCell(event.target);
  if (!cell || event.pointerType !== "mouse" || event.button !== 0) return;
  isDragging = !(event.ctrlKey || event.metaKey);
  if (isDragging) selectCell(cell, event.shiftKey);
  else toggleCell(cell);
});
gridElement.addEventListener("pointerover", (event) => {
  const cell = findCell(event.target);
  if (cell && isDragging && event.buttons === 1) selectCell(cell, true);
});
addEventListener("pointerup", () => (isDragging = false));

// A swipe scrolls, and causes no click.
gridElement.addEventListener("click", ({ target }) => {
  const cell = findCell(target);
  if (cell && lastPointerType !== "mouse") toggleCell(cell);
  lastPointerType = "";
});

gridElement.addEventListener("keydown", (event) => {
  const cell = findCell(event.target);
  const { key, shiftKey, altKey } = event;
  const hasModifier = event.ctrlKey || event.metaKey;
  if (!cell || altKey) return;
  if (key in MOVES) {
    const nextCell = MOVES[key](cell);
    if (getCellElement(nextCell)) {
      if (shiftKey && !grid.selection.length) anchor = cell;
      getCellElement(nextCell)?.focus();
      if (!hasModifier) selectCell(nextCell, shiftKey);
    }
  } else if (key === "Enter" && !hasModifier) toggleCell(cell);
  else if (key.toLowerCase() === "a" && hasModifier) selectCells(listAllCells());
  else if (key.toLowerCase() === "l" && !hasModifier) toggleSelectionLock();
  else if (key === "Escape" && grid.selection.length) selectCells([]);
  else return;
  event.preventDefault();
});

describeKeys("Arrangement", [
  ["Arrows, Shift+Arrows", "Select a cell, or extend the selection"],
  ["Mod+Arrows, Enter", "Move, and add or remove a cell"],
  ["Mod+A", "Select all cells"],
  ["L", "Lock or unlock"],
]);
