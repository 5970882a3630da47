// Lays out a block of bars as rows of SVG. alphaTab's AlphaTabApi lays out every bar after a changed one, so this
// module drives its ScoreRenderer directly.

import { createElement } from "../core/dom.js";
import { BLOCK_BAR_COUNT, listStaves } from "./blocks.js";
import { updateChildren } from "./geometry.js";
import { createRowLabels } from "./labels.js";
import { allowIncomingTies, getEffectsTop } from "./renderer_internals.js";
import { adaptCanvas, updateSvg } from "./svg_output.js";

const { model, NotationElement } = alphaTab;

// Lengths at a scale of 1.
const ROW_PREFIX_WIDTH = 70; // a clef and a time signature
const BAR_PADDING_WIDTH = 20;
const MIN_BAR_WIDTH = 90;
const DIGIT_WIDTH = 8;
const BEAT_GAP_WIDTH = 11;
const TRACK_LABEL_HEIGHT = 20;

const TICK_TOLERANCE = 12; // alphaTab rounds the length of each tuplet note
const GRACE_NOTE_COLOUR = new model.Color(180, 80, 10);
// alphaTab lets the labels among these overlap each other, so labels.js draws them.
const HIDDEN_ELEMENTS = [
  NotationElement.ScoreTitle,
  NotationElement.ScoreSubTitle,
  NotationElement.ScoreArtist,
  NotationElement.ScoreAlbum,
  NotationElement.ScoreWords,
  NotationElement.ScoreMusic,
  NotationElement.ScoreWordsAndMusic,
  NotationElement.ScoreCopyright,
  NotationElement.GuitarTuning,
  NotationElement.ChordDiagrams,
  NotationElement.TrackNames,
  NotationElement.BarNumber,
  NotationElement.EffectCapo,
  NotationElement.EffectChordNames,
  NotationElement.EffectDynamics,
  NotationElement.EffectMarker,
  NotationElement.EffectTempo,
  NotationElement.EffectText,
];

function createSettings() {
  const settings = new alphaTab.Settings();
  settings.core.engine = "svg";
  settings.core.enableLazyLoading = false;
  settings.display.padding = [1, 0];
  settings.display.justifyLastSystem = true;
  settings.display.firstSystemPaddingTop = TRACK_LABEL_HEIGHT;
  settings.display.trackStaffPaddingBetween = TRACK_LABEL_HEIGHT + 4;
  // A grace note gets the width of a normal one, so a small font leaves a gap before the main note.
  settings.display.resources.graceFont = new model.Font("Arial, sans-serif", 10);
  settings.notation.rhythmMode = alphaTab.TabRhythmMode.ShowWithBars;
  for (const element of HIDDEN_ELEMENTS) settings.notation.elements.set(element, false);
  return settings;
}

const settings = createSettings();
const renderer = new alphaTab.rendering.ScoreRenderer(settings);
allowIncomingTies(renderer);
adaptCanvas(/** @type {alphaTab.platform.ICanvas} */ (renderer.canvas));
/** @type {{markup: RowMarkup, height: number}} */
let renderedRow = { markup: { staffLines: [], symbols: [] }, height: 0 };
renderer.partialRenderFinished.on(({ firstMasterBarIndex, renderResult, height }) => {
  if (firstMasterBarIndex >= 0) renderedRow = { markup: /** @type {RowMarkup} */ (renderResult), height };
});
renderer.error.on(reportError);

/** @type {(beat: alphaTab.model.Beat) => boolean} */
const isGraceBeat = (beat) => beat.graceType !== model.GraceType.None;

/** @type {(bar: alphaTab.model.Bar) => alphaTab.model.Beat[]} */
const listBeats = (bar) => bar.voices.flatMap((voice) => voice.beats);

/** @type {(block: Block, options: LayoutOptions) => alphaTab.model.Staff[]} Sets which staves the renderer draws. */
function selectStaves({ score }, { hiddenTracks, showsNotation }) {
  const staves = listStaves(score);
  const unhiddenStaves = staves.filter((_, index) => !hiddenTracks.includes(index + 1));
  const visibleStaves = unhiddenStaves.length ? unhiddenStaves : staves;
  for (const staff of staves) {
    const isVisible = visibleStaves.includes(staff);
    const hasFretboard = staff.isStringed && !staff.isPercussion && new Set(staff.tuning).size > 1;
    staff.showTablature = isVisible && hasFretboard;
    staff.showStandardNotation = isVisible && (showsNotation || !hasFretboard);
    staff.showSlash = staff.showNumbered = false;
  }
  return visibleStaves;
}

/** @type {(staves: alphaTab.model.Staff[], barIndex: number) => number} The width at which no frets touch. */
function estimateBarWidth(staves, barIndex) {
  /** @type {Map<number | string, number>} By onset. */
  const beatWidths = new Map();
  for (const beat of staves.flatMap((staff) => listBeats(staff.bars[barIndex]))) {
    const characterCounts = beat.notes.map(
      (note) => (note.fret > 9 ? 2 : 1) + (note.isGhost || note.isHarmonic ? 2 : 0) + (note.isTrill ? 3 : 0),
    );
    const key = isGraceBeat(beat) ? `${beat.displayStart}/${beat.graceIndex}` : beat.displayStart;
    const width = BEAT_GAP_WIDTH + DIGIT_WIDTH * Math.max(1, (beat.lyrics?.[0]?.length ?? 0) - 1, ...characterCounts);
    beatWidths.set(key, Math.max(beatWidths.get(key) ?? 0, width));
  }
  return Math.max(MIN_BAR_WIDTH, BAR_PADDING_WIDTH + sumNumbers([...beatWidths.values()]));
}

/** @type {(numbers: number[]) => number} */
const sumNumbers = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/**
 * Halves a range of bars until each part fits `availableWidth` or is one bar, so that rows keep to regular phrases.
 * @param {number[]} barWidths Of a block.
 * @param {number} availableWidth
 * @returns {{offset: number, barCount: number, slotCount: number, requiredWidth: number}[]}
 */
function planRows(barWidths, availableWidth, offset = 0, slotCount = BLOCK_BAR_COUNT) {
  const widths = barWidths.slice(offset, offset + slotCount);
  if (!widths.length) return [];
  const requiredWidth = ROW_PREFIX_WIDTH + sumNumbers(widths);
  if (requiredWidth <= availableWidth || slotCount === 1) {
    return [{ offset, barCount: widths.length, slotCount, requiredWidth }];
  }
  const half = slotCount / 2;
  return [offset, offset + half].flatMap((start) => planRows(barWidths, availableWidth, start, half));
}

/** @param {alphaTab.model.Bar} bar */
function colourGraceNotes(bar) {
  const graceNotes = listBeats(bar).flatMap((beat) => (isGraceBeat(beat) ? beat.notes : []));
  for (const note of graceNotes) {
    note.style = new model.NoteStyle();
    note.style.colors.set(model.NoteSubElement.GuitarTabFretNumber, GRACE_NOTE_COLOUR);
  }
}

/** @param {alphaTab.model.Bar} bar */
function hasWrongLength({ voices, masterBar }) {
  return voices.some(({ beats, isEmpty, index }) => {
    if (isEmpty || masterBar.isAnacrusis) return false;
    const ticks = sumNumbers(beats.map((beat) => (isGraceBeat(beat) ? 0 : beat.displayDuration)));
    const excess = ticks - masterBar.calculateDuration(false);
    return excess > TICK_TOLERANCE || (index === 0 && excess < -TICK_TOLERANCE);
  });
}

/** @type {(barBounds: alphaTab.rendering.BarBounds) => DrawnBeat[][]} */
function readVoices({ bar, beats }) {
  return bar.voices.map((voice) =>
    beats
      .filter(({ beat }) => beat.voice === voice && !isGraceBeat(beat))
      .map(({ beat, onNotesX }) => ({
        x: onNotesX,
        tick: beat.displayStart,
        strings: beat.notes.map((note) => bar.staff.tuning.length + 1 - note.string),
      })),
  );
}

/** @type {(block: Block) => DrawnCell[]} Reads the geometry of the row that was rendered last. */
function readCells({ score, scoreStartBar }) {
  const staves = listStaves(score);
  return (renderer.boundsLookup?.staffSystems[0]?.bars ?? []).flatMap(({ index, bars, visualBounds }) =>
    [...Map.groupBy(bars, ({ bar }) => bar)].map(([bar, staffBounds]) => {
      const lowest = staffBounds[staffBounds.length - 1];
      return {
        bar: scoreStartBar + index,
        track: staves.indexOf(bar.staff) + 1,
        left: visualBounds.x,
        right: visualBounds.x + visualBounds.w,
        top: staffBounds[0].visualBounds.y,
        bottom: lowest.visualBounds.y + lowest.visualBounds.h,
        staffTop: lowest.visualBounds.y,
        stringCount: bar.staff.showTablature ? bar.staff.tuning.length : 0,
        voices: readVoices(lowest),
        barTicks: bar.masterBar.calculateDuration(),
        hasWrongLength: hasWrongLength(bar),
      };
    }),
  );
}

/** @returns {RowElements} */
function createRowElements() {
  const [header, overlay, labels] = ["row-header", "score-overlay", "track-labels"].map((className) =>
    createElement("div", { className }),
  );
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.ariaHidden = "true";
  const canvas = createElement("div", { className: "score-canvas" }, overlay, svg, labels);
  return {
    element: createElement("div", { className: "score-row" }, header, canvas),
    header,
    canvas,
    overlay,
    svg,
    labels,
  };
}

/**
 * @param {Block} block
 * @param {alphaTab.model.Staff[]} staves
 * @param {{barIndex: number, barCount: number, width: number, scale: number, headerWidth: number}} geometry
 * @param {RowElements} elements
 * @returns {Omit<DrawnRow, "cacheKey">}
 */
function renderRow(block, staves, { barIndex, barCount, width, scale, headerWidth }, elements) {
  Object.assign(settings.display, { startBar: barIndex + 1, barCount, barsPerRow: barCount, scale });
  for (const staff of staves) staff.bars.slice(barIndex, barIndex + barCount).forEach(colourGraceNotes);
  renderer.width = width;
  renderer.renderScore(block.score, [...new Set(staves.map((staff) => staff.track.index))]);
  const cells = readCells(block);
  updateSvg(elements.svg, renderedRow.markup);
  Object.assign(elements.svg.style, { width: `${Math.floor(width)}px`, height: `${Math.floor(renderedRow.height)}px` });
  const staffTops = new Map(staves.map((staff) => [staff, getEffectsTop(renderer, staff.bars[barIndex])]));
  const { lanes, trackLabels } = createRowLabels(block, cells, staffTops, headerWidth);
  updateChildren(elements.header, lanes);
  updateChildren(elements.labels, trackLabels);
  const firstBar = block.scoreStartBar + barIndex;
  elements.element.dataset.bar = String(firstBar);
  return { ...elements, firstBar, lastBar: firstBar + barCount - 1, cells };
}

/**
 * Returns those of `oldRows` that are unchanged, and reuses the elements of the others.
 * @type {(block: Block, options: LayoutOptions, oldRows?: DrawnRow[]) => DrawnRow[]}
 */
export function renderBlock(block, options, oldRows = []) {
  const staves = selectStaves(block, options);
  const firstIndex = block.firstBar - block.scoreStartBar;
  const barWidths = Array.from({ length: block.lastBar - block.firstBar + 1 }, (_, offset) =>
    estimateBarWidth(staves, firstIndex + offset),
  );
  return planRows(barWidths, options.width / options.scale).map(
    ({ offset, barCount, slotCount, requiredWidth }, index) => {
      const scale = Math.min(options.scale, options.width / requiredWidth);
      const width = Math.max((options.width * barCount) / slotCount, requiredWidth * scale);
      const geometry = { barIndex: firstIndex + offset, barCount, width, scale, headerWidth: options.width };
      const cacheKey = JSON.stringify([block.barRevisions.slice(offset, offset + barCount), geometry, options]);
      if (oldRows[index]?.cacheKey === cacheKey) return oldRows[index];
      return { ...renderRow(block, staves, geometry, oldRows[index] ?? createRowElements()), cacheKey };
    },
  );
}
