// The text around the staves: bar numbers, sections, tempos, chord names, remarks and track names. Labels that would
// overlap are stacked in lanes above their row.

import { createElement, formatTrackName } from "../core/dom.js";
import { listStaves } from "./blocks.js";
import { getBarCells, getTickX, setBox } from "./geometry.js";

const LABEL_GAP_PX = 6;
const FONT_FAMILY = "Arial, sans-serif";
/** By the CSS class of a label's part. They are set here, because the layout must measure them. */
const FONTS = {
  "bar-number": `11px ${FONT_FAMILY}`,
  "track-name": `11px ${FONT_FAMILY}`,
  "section-name": `bold 13px ${FONT_FAMILY}`,
  "tempo-mark": `12px ${FONT_FAMILY}`,
  "beat-text": `italic 12px ${FONT_FAMILY}`,
  "chord-name": `bold 13px ${FONT_FAMILY}`,
};

/** @typedef {{kind: keyof typeof FONTS, text: string}} LabelPart */
/** @typedef {{x: number, parts: LabelPart[], isCentred?: boolean}} Label */

const measuringContext = /** @type {CanvasRenderingContext2D} */ (createElement("canvas").getContext("2d"));

/** @param {LabelPart} part */
function measurePart({ kind, text }) {
  measuringContext.font = FONTS[kind];
  return Math.ceil(measuringContext.measureText(text).width) + LABEL_GAP_PX;
}

/** @param {LabelPart} part */
function createPart({ kind, text }) {
  const element = createElement("span", { className: kind }, text);
  Object.assign(element.style, { font: FONTS[kind], marginRight: `${LABEL_GAP_PX}px` });
  return element;
}

/** @type {(labels: Label[], rowWidth: number) => HTMLElement[]} Each label goes in the first lane that has room. */
function stackLabels(labels, rowWidth) {
  /** @type {{element: HTMLElement, right: number}[]} */
  const lanes = [];
  for (const { x, parts, isCentred } of labels.toSorted((first, second) => first.x - second.x)) {
    const width = parts.reduce((sum, part) => sum + measurePart(part), 0);
    const left = Math.max(Math.min(isCentred ? x - (width - LABEL_GAP_PX) / 2 : x, rowWidth - width), 0);
    let lane = lanes.find(({ right }) => right <= left);
    if (!lane) {
      lane = { element: createElement("div", { className: "label-lane" }), right: 0 };
      lanes.push(lane);
    }
    const label = createElement("div", { className: width > rowWidth ? "wrapped" : "" }, ...parts.map(createPart));
    label.style.marginLeft = `${left}px`;
    lane.element.append(label);
    lane.right = left + width;
  }
  return lanes.map(({ element }) => element);
}

/** @type {(masterBar: alphaTab.model.MasterBar, cells: DrawnCell[]) => Label[]} */
function listStructureLabels({ section, tempoAutomations }, cells) {
  /** @type {Label} */
  const barLabel = { x: cells[0].left, parts: [{ kind: "bar-number", text: String(cells[0].bar) }] };
  const sectionName = [section?.marker, section?.text].filter(Boolean).join(" ");
  if (sectionName) barLabel.parts.push({ kind: "section-name", text: sectionName });
  const labels = [barLabel];
  // Of several tempos at one position, the last is played.
  for (const tempo of new Map(tempoAutomations.map((tempo) => [tempo.ratioPosition, tempo])).values()) {
    if (!tempo.isVisible) continue;
    /** @type {LabelPart} */
    const part = { kind: "tempo-mark", text: `${tempo.text} ♩ = ${Number(tempo.value.toFixed(1))}`.trim() };
    if (tempo.ratioPosition === 0) barLabel.parts.push(part);
    else labels.push({ x: getTickX(cells, tempo.ratioPosition * cells[0].barTicks), parts: [part] });
  }
  return labels;
}

/**
 * Returns the beats' labels in one bar of `staves`. Equal labels at one onset are merged.
 * @param {alphaTab.model.Staff[]} staves
 * @param {number} barIndex
 * @param {DrawnCell[]} barCells
 * @param {(beat: alphaTab.model.Beat) => string | null | undefined} getText
 */
function collectTexts(staves, barIndex, barCells, getText) {
  const texts = staves.flatMap((staff) =>
    staff.bars[barIndex].voices
      .flatMap((voice) => voice.beats)
      .map((beat) => ({ tick: beat.displayStart, text: getText(beat)?.replace(/\s+/g, " ").trim() ?? "" })),
  );
  const groups = Map.groupBy(texts, ({ tick, text }) => `${tick} ${text}`);
  return [...groups.values()].flatMap(([{ tick, text }]) => (text ? [{ x: getTickX(barCells, tick), text }] : []));
}

/**
 * Returns the line above a staff, with the track's name and those of `texts` that fit beside it, and the other texts.
 * @param {alphaTab.model.Staff} staff
 * @param {{x: number, text: string}[]} texts
 * @param {number} rowWidth
 */
function createTrackLabel({ track, capo, index }, texts, rowWidth) {
  const name = formatTrackName(track.name, track.index) + (capo ? ` · capo ${capo}` : "");
  /** @type {LabelPart} */
  const namePart = { kind: "track-name", text: index === 0 ? name : "" };
  const element = createElement("div", { className: "track-label" }, createPart(namePart));
  element.style.borderColor = index === 0 ? track.color.rgba : "transparent";
  const overflowingTexts = [];
  const nameRight = measurePart(namePart) + 2 * LABEL_GAP_PX;
  let right = nameRight;
  for (const { x, text } of texts.toSorted((first, second) => first.x - second.x)) {
    const width = measurePart({ kind: "beat-text", text });
    const left = Math.min(Math.max(x, nameRight), rowWidth - width);
    if (left < right) {
      overflowingTexts.push({ x, text });
      continue;
    }
    element.append(setBox(createPart({ kind: "beat-text", text }), { left }));
    right = left + width;
  }
  return { element, overflowingTexts };
}

/**
 * @param {Block} block
 * @param {DrawnCell[]} cells
 * @param {Map<alphaTab.model.Staff, number>} staffTops The y of each visible staff, including its effects.
 * @param {number} rowWidth
 */
export function createRowLabels({ score, scoreStartBar }, cells, staffTops, rowWidth) {
  const visibleStaves = [...staffTops.keys()];
  const bars = [...new Set(cells.map((cell) => cell.bar))].map((bar) => ({
    barIndex: bar - scoreStartBar,
    barCells: getBarCells(cells, bar),
  }));
  const structureLabels = bars.flatMap(({ barIndex, barCells }) =>
    listStructureLabels(score.masterBars[barIndex], barCells),
  );
  /** @type {Label[]} */
  const chordLabels = bars.flatMap(({ barIndex, barCells }) => {
    // Chord names belong to the song, so a bar whose visible tracks have none shows those of the hidden tracks.
    const [ownChords, allChords] = [visibleStaves, listStaves(score)].map((staves) =>
      collectTexts(staves, barIndex, barCells, (beat) => beat.chord?.name),
    );
    const chords = ownChords.length ? ownChords : allChords;
    return chords.map(({ x, text }) => ({ x, parts: [{ kind: "chord-name", text }], isCentred: true }));
  });
  /** @type {Label[]} */
  const textLabels = [];
  const trackLabels = [...staffTops].map(([staff, top]) => {
    const texts = bars.flatMap(({ barIndex, barCells }) =>
      collectTexts([staff], barIndex, barCells, (beat) => beat.text),
    );
    const { element, overflowingTexts } = createTrackLabel(staff, texts, rowWidth);
    const prefix = staff === visibleStaves[0] ? "" : `${formatTrackName(staff.track.name, staff.track.index)}: `;
    for (const { x, text } of overflowingTexts)
      textLabels.push({ x, parts: [{ kind: "beat-text", text: prefix + text }] });
    return setBox(element, { top });
  });
  const lanes = [structureLabels, textLabels, chordLabels].flatMap((labels) => stackLabels(labels, rowWidth));
  return { lanes, trackLabels };
}
