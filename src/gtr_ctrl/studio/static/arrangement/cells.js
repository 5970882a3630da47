// The arrangement of the music on screen, its selected cells, and their locks, chords and track controls.

import { setState, state, subscribe } from "../core/store.js";
import { updateView } from "../core/view_settings.js";
import { revealBar } from "../score/index.js";

/** `events` dispatches "change" when the arrangement or the selection has changed. */
export const grid = {
  events: new EventTarget(),
  /** @type {Arrangement} */
  arrangement: { sections: [], tracks: [] },
  /** @type {number | undefined} The version that `arrangement` describes. */
  versionId: undefined,
  /** @type {CellIndex[]} */
  selection: [],
};

/** @type {Region | null} The selected cells, as the score shows them. */
let selectedRegion = null;

/** @type {(first: CellIndex, second: CellIndex) => boolean} */
export const isSameCell = (first, second) => first.column === second.column && first.row === second.row;

/** @type {(cell: CellIndex) => boolean} */
export const isSelected = (cell) => grid.selection.some((selected) => isSameCell(selected, cell));

/**
 * Returns the rectangle between two corners.
 * @type {(anchor: CellIndex, focus: CellIndex) => CellIndex[]}
 */
export function listCellsBetween(anchor, focus) {
  /** @type {(first: number, second: number) => number[]} */
  const listIndices = (first, second) =>
    Array.from({ length: Math.abs(first - second) + 1 }, (_, offset) => Math.min(first, second) + offset);
  return listIndices(anchor.column, focus.column).flatMap((column) =>
    listIndices(anchor.row, focus.row).map((row) => ({ column, row })),
  );
}

export const listAllCells = () =>
  grid.arrangement.sections.flatMap((_, column) => grid.arrangement.tracks.map((_, row) => ({ column, row })));

/** @param {CellIndex} cell */
export function listOnsetCounts({ column, row }) {
  const { first_bar, last_bar } = grid.arrangement.sections[column];
  return grid.arrangement.tracks[row].onset_counts.slice(first_bar - 1, last_bar);
}

/** @type {(arrangement: Arrangement, versionId: number | undefined) => void} */
export function setArrangement(arrangement, versionId) {
  const { sections, tracks } = arrangement;
  const oldSections = grid.arrangement.sections;
  grid.selection = grid.selection.filter(
    ({ column, row }) => row < tracks.length && sections[column]?.first_bar === oldSections[column].first_bar,
  );
  grid.arrangement = arrangement;
  grid.versionId = versionId;
  grid.events.dispatchEvent(new Event("change"));
}

/**
 * A rectangle of cells is also selected in the score, where it can be looped.
 * @param {CellIndex[]} cells
 */
export function selectCells(cells) {
  grid.selection = cells;
  grid.events.dispatchEvent(new Event("change"));
  const columns = cells.map(({ column }) => column);
  const tracks = [...new Set(cells.map(({ row }) => row + 1))].sort((first, second) => first - second);
  const sections = grid.arrangement.sections.slice(Math.min(...columns), Math.max(...columns) + 1);
  const [first, last] = [sections[0]?.first_bar, sections.at(-1)?.last_bar];
  selectedRegion = last && cells.length === sections.length * tracks.length ? { first, last, tracks } : null;
  setState({ selection: selectedRegion });
  if (first) revealBar(first, { track: tracks[0] });
}

/** @type {(cell: CellIndex) => StoredCell} */
function locateCell({ column, row }) {
  const { sections } = grid.arrangement;
  const { name, first_bar, last_bar } = sections[column];
  const occurrence = sections.slice(0, column).filter((section) => section.name === name).length;
  return { track: row + 1, sectionKey: name && `${occurrence}:${name}`, first: first_bar, last: last_bar };
}

/** @type {(stored: StoredCell, location: StoredCell) => boolean} */
function appliesTo(stored, location) {
  if (stored.track !== location.track) return false;
  const hasSection = (/** @type {unknown} */ _, /** @type {number} */ column) =>
    locateCell({ column, row: 0 }).sectionKey === stored.sectionKey;
  if (stored.sectionKey && (stored.sectionKey === location.sectionKey || grid.arrangement.sections.some(hasSection))) {
    return stored.sectionKey === location.sectionKey;
  }
  return stored.first <= location.last && location.first <= stored.last;
}

/**
 * If the sections have changed, a cell is locked when any of its bars was.
 * @type {(cell: CellIndex) => Required<CellSettings>}
 */
export function getCellSettings(cell) {
  const location = locateCell(cell);
  const matches = (state.view.arrangement ?? []).filter((stored) => appliesTo(stored, location));
  const { chords = "", controls = {} } = matches[0] ?? {};
  return { isLocked: matches.some((stored) => stored.isLocked), chords, controls };
}

/** @param {(settings: Required<CellSettings>, cell: CellIndex) => CellSettings} getChanges */
export function updateSelectedCells(getChanges) {
  const currentCells = listAllCells().map((cell) => {
    const settings = getCellSettings(cell);
    return { ...locateCell(cell), ...settings, ...(isSelected(cell) && getChanges(settings, cell)) };
  });
  // These belong to tracks or bars of another version, such as one that Undo has left.
  const otherCells = (state.view.arrangement ?? []).filter(
    (stored) => !currentCells.some((location) => appliesTo(stored, location)),
  );
  const hasSettings = (/** @type {CellSettings} */ { isLocked, chords, controls = {} }) =>
    isLocked || chords || Object.values(controls).some(Boolean);
  updateView({ arrangement: [...currentCells.filter(hasSettings), ...otherCells] });
}

export const isSelectionLocked = () =>
  grid.selection.length > 0 && grid.selection.every((cell) => getCellSettings(cell).isLocked);

export function toggleSelectionLock() {
  const isLocked = !isSelectionLocked();
  updateSelectedCells(() => ({ isLocked }));
}

/** @type {(settings: Required<CellSettings>) => string[]} */
export const listControlNames = ({ controls }) => Object.values(controls).filter(Boolean);

// A selection that is changed or cleared in the score must not leave other cells selected here.
subscribe(["selection"], ({ selection }) => {
  if (selection === selectedRegion) return;
  selectedRegion = null;
  grid.selection = [];
  grid.events.dispatchEvent(new Event("change"));
});
