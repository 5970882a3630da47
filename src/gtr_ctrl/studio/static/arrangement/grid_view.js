// Draws the grid of sections by tracks.

import { createElement, createIcon, formatBarRange, formatSentence, formatTrackName } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { player } from "../playback/player.js";
import { getCellSettings, grid, isSelected, listAllCells, listControlNames, listOnsetCounts } from "./cells.js";

const FULL_ONSET_COUNT = 16; // a bar with this many onsets fills the height of its cell
const MAX_BAR_WEIGHT = 16; // a longer section is no wider

/** Its headers have the index -1. */
export const gridElement = createElement("div", {
  className: "cell-grid",
  role: "grid",
  ariaLabel: "Sections by tracks",
  ariaMultiSelectable: "true",
});

/** @type {Arrangement | null} */
let drawnArrangement = null;
/** @type {HTMLElement[][]} By row and column, both plus 1. */
let elements = [];

/** @type {(cell: CellIndex) => HTMLElement | undefined} */
export const getCellElement = ({ column, row }) => elements[row + 1]?.[column + 1];

/** @type {(target: EventTarget | null) => CellIndex | null} */
export function findCell(target) {
  const element = target instanceof Element && target.closest("[data-column]");
  if (!(element instanceof HTMLElement)) return null;
  return { column: Number(element.dataset.column), row: Number(element.dataset.row) };
}

/** @param {ArrangementSection} section */
const formatSectionName = ({ name, first_bar, last_bar }) =>
  name ?? formatSentence(formatBarRange(first_bar, last_bar)).slice(0, -1);

/** @type {(role: string, cell: CellIndex, ...children: Node[]) => HTMLElement} */
const createGridItem = (role, { column, row }, ...children) =>
  createElement("div", { role, tabIndex: -1, dataset: { column: String(column), row: String(row) } }, ...children);

/** @type {(section: ArrangementSection, column: number) => HTMLElement} */
function createSectionHeader(section, column) {
  const name = createElement("span", {}, section.name ?? "Bars");
  const bars = createElement("small", {}, `${section.first_bar}–${section.last_bar}`);
  const header = createGridItem("columnheader", { column, row: -1 }, name, bars);
  header.title = `${formatSectionName(section)}: ${section.chords}`;
  return header;
}

/** @param {CellIndex} cell */
function createCell(cell) {
  const columns = listOnsetCounts(cell).map((onsetCount) => {
    const column = createElement("i");
    column.style.height = `${100 * Math.sqrt(Math.min(onsetCount / FULL_ONSET_COUNT, 1))}%`;
    return column;
  });
  const graph = createElement("div", { className: "onset-graph" }, ...columns);
  return createGridItem("gridcell", cell, graph, createElement("span"), createIcon("lock"));
}

function drawGrid() {
  const { sections, tracks } = grid.arrangement;
  const hadFocus = gridElement.contains(document.activeElement);
  const currentCell = findCell(gridElement.querySelector('[tabindex="0"]'));
  const corner = createGridItem("columnheader", { column: -1, row: -1 }, createElement("span", {}, "All"));
  elements = [
    [corner, ...sections.map(createSectionHeader)],
    ...tracks.map((track, row) => {
      const name = formatTrackName(track.name, row);
      const header = createGridItem("rowheader", { column: -1, row }, createElement("span", { title: name }, name));
      return [header, ...sections.map((_, column) => createCell({ column, row }))];
    }),
  ];
  const rows = elements.map((items) => createElement("div", { role: "row" }, ...items));
  for (const [row, { colour }] of tracks.entries()) rows[row + 1].style.setProperty("--track-colour", `rgb(${colour})`);
  const weights = sections.map(({ first_bar, last_bar }) => Math.min(last_bar - first_bar + 1, MAX_BAR_WEIGHT));
  const widths = weights.map((weight) => `minmax(var(--min-cell-width), ${weight}fr)`);
  gridElement.style.gridTemplateColumns = `var(--name-width) ${widths.join(" ")}`;
  gridElement.replaceChildren(...rows);
  const current = (currentCell && getCellElement(currentCell)) ?? getCellElement({ column: 0, row: 0 }) ?? corner;
  current.tabIndex = 0;
  if (hadFocus) current.focus({ preventScroll: true });
  drawnArrangement = grid.arrangement;
}

function renderGrid() {
  if (drawnArrangement !== grid.arrangement) drawGrid();
  for (const cell of listAllCells()) {
    const element = /** @type {HTMLElement} */ (getCellElement(cell));
    const section = grid.arrangement.sections[cell.column];
    const settings = getCellSettings(cell);
    const summary = [settings.chords, ...listControlNames(settings)].filter(Boolean).join(" · ");
    const isGenerated = state.shown?.generated.some(
      ({ first, last, tracks }) =>
        first <= section.last_bar && section.first_bar <= last && tracks.includes(cell.row + 1),
    );
    element.children[1].textContent = element.title = summary;
    element.ariaSelected = String(isSelected(cell));
    element.classList.toggle("locked", settings.isLocked);
    element.classList.toggle("generated", !!isGenerated);
    element.ariaLabel = [
      formatSectionName(section),
      formatTrackName(grid.arrangement.tracks[cell.row].name, cell.row),
      !listOnsetCounts(cell).some(Boolean) && "empty",
      settings.isLocked && "locked",
      summary,
    ]
      .filter(Boolean)
      .join(", ");
  }
}

function renderPlayedSection() {
  const { bar, isPlaying } = player.status;
  for (const [column, { first_bar, last_bar }] of grid.arrangement.sections.entries()) {
    getCellElement({ column, row: -1 })?.classList.toggle("playing", isPlaying && first_bar <= bar && bar <= last_bar);
  }
}

grid.events.addEventListener("change", renderGrid);
subscribe(["view", "shown"], () => state.pane === "arrangement" && renderGrid());
player.events.addEventListener("statuschange", renderPlayedSection);
