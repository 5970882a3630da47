// Requests for takes of cells.

import { state } from "../core/store.js";
import { requestTakes } from "../takes/jobs.js";
import { getCellSettings, grid, listAllCells, listControlNames, listOnsetCounts } from "./cells.js";

/** @typedef {{bars: string, track: number}} ApiCell */

/** @type {(cell: CellIndex) => ApiCell} */
function toApiCell({ column, row }) {
  const { first_bar, last_bar } = grid.arrangement.sections[column];
  return { bars: `${first_bar}-${last_bar}`, track: row + 1 };
}

/** Returns the unlocked cells that have notes, chords or track controls. */
export const listUnlockedCells = () =>
  listAllCells().filter((cell) => {
    const settings = getCellSettings(cell);
    const isUsed = listOnsetCounts(cell).some(Boolean) || settings.chords || listControlNames(settings).length;
    return isUsed && !settings.isLocked;
  });

/** @type {(options: Record<string, unknown>) => string} */
const identifyCells = ({ cells, locked }) =>
  JSON.stringify(
    [cells, locked].map((list) =>
      Array.isArray(list) ? list.map(({ bars, track }) => `${bars}/${track}`).sort() : [],
    ),
  );

/**
 * The same action on the same cells tries again from the original. Otherwise it starts from the music on screen, so
 * that a cell of a take can be locked.
 * @param {string} action
 * @param {CellIndex[]} cells
 * @param {Record<string, unknown>} actionOptions
 */
export function requestCellTakes(action, cells, actionOptions) {
  const addSettings = (/** @type {CellIndex} */ cell) => {
    const settings = getCellSettings(cell);
    return {
      ...toApiCell(cell),
      chords: settings.chords || null,
      controls: listControlNames(settings).join(":") || null,
    };
  };
  const lockedCells = listAllCells().filter((cell) => getCellSettings(cell).isLocked);
  const options = {
    cells: cells.map(action === "regenerate" ? addSettings : toApiCell),
    locked: lockedCells.map(toApiCell),
    ...actionOptions,
  };
  const batch = state.song?.batch;
  const isRetry = batch?.action === action && identifyCells(batch.options) === identifyCells(options);
  return requestTakes(action, options, { version: (isRetry && batch.original?.id) || grid.versionId });
}
