// The scrolling list of blocks. Only those near the viewport are drawn, and a redraw keeps the music in place.

import { createElement, getElement } from "../core/dom.js";
import { getBlockIndex } from "./blocks.js";
import { renderBlock } from "./engraving.js";
import { findNearest, getDistanceToInterval } from "./geometry.js";

const PRELOAD_MARGIN_PX = 300;
const RETAIN_MARGIN_PX = 3000;
const SCROLL_MARGIN_PX = 12;
const DEFAULT_BLOCK_HEIGHT_PX = 600;

/** @typedef {{block: Block, element: HTMLElement, rows: DrawnRow[], isCurrent: boolean}} Slot */
/** @typedef {{bar: number, offset: number}} ScrollAnchor The row of `bar` is `offset` pixels below the viewport's top. */

export const scrollElement = getElement("score-view");
const paper = createElement("div", { className: "score-paper" });
scrollElement.append(paper);

/** @type {Slot[]} */
let slots = [];
/** @type {Omit<LayoutOptions, "width">} */
let layoutOptions = { scale: 1, hiddenTracks: [], showsNotation: false };
let paperWidth = 0;
/** @type {ScrollAnchor} It changes only when the view is scrolled, so it outlasts a shorter take or a hidden view. */
let scrollAnchor = { bar: 1, offset: SCROLL_MARGIN_PX };
let anchoredScrollTop = 0;
/** @type {(() => void)[]} */
const drawListeners = [];

/** @param {() => void} listener Called after rows have been drawn. */
export const addDrawListener = (listener) => drawListeners.push(listener);
export const listRows = () => slots.flatMap((slot) => slot.rows);
export const getBlocks = () => slots.map((slot) => slot.block);
export const getBarCount = () => slots.at(-1)?.block.lastBar ?? 0;

/** @type {(bar: number) => DrawnRow | undefined} */
export const findRow = (bar) =>
  slots[getBlockIndex(bar)]?.rows.find((row) => row.firstBar <= bar && bar <= row.lastBar);

/** @type {(element: Element) => {top: number, bottom: number}} Relative to the top of the viewport. */
function getVerticalRange(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const origin = scrollElement.getBoundingClientRect().top;
  return { top: top - origin, bottom: bottom - origin };
}

/** @type {(element: Element) => number} 0 or less if `element` is in view. */
function getViewportDistance(element) {
  const { top, bottom } = getVerticalRange(element);
  return Math.max(top - scrollElement.clientHeight, -bottom);
}

export const listVisibleRows = () => listRows().filter((row) => getViewportDistance(row.element) < 0);

/** Takes a new anchor if the user has scrolled. */
function updateAnchor() {
  if (!paper.clientWidth || scrollElement.scrollTop === anchoredScrollTop) return;
  anchoredScrollTop = scrollElement.scrollTop;
  const slot = slots.find(({ element }) => getVerticalRange(element).bottom > 0);
  if (!slot) return;
  const row = slot.rows.find(({ element }) => getVerticalRange(element).bottom > 0);
  scrollAnchor = { bar: row?.firstBar ?? slot.block.firstBar, offset: getVerticalRange((row ?? slot).element).top };
}

/** @param {Slot} slot */
function drawSlot(slot) {
  const oldRows = slot.rows;
  slot.rows = renderBlock(slot.block, { ...layoutOptions, width: paperWidth }, oldRows);
  slot.isCurrent = true;
  slot.element.style.height = "";
  for (const row of oldRows.slice(slot.rows.length)) row.element.remove();
  slot.element.append(...slot.rows.slice(oldRows.length).map((row) => row.element));
}

/** @type {(slot: Slot, height: number) => void} */
function eraseSlot(slot, height) {
  slot.rows = [];
  slot.isCurrent = false;
  slot.element.style.height = `${height}px`;
  slot.element.replaceChildren();
}

function restoreAnchor() {
  const row = findRow(Math.min(scrollAnchor.bar, getBarCount()));
  const shift = row ? getVerticalRange(row.element).top - scrollAnchor.offset : 0;
  if (Math.abs(shift) >= 1) scrollElement.scrollTop += shift; // an assignment would stop a smooth scroll
  anchoredScrollTop = scrollElement.scrollTop;
}

/** Draws the outdated blocks near the anchor, and erases the distant ones. */
function drawVisibleSlots() {
  if (!paper.clientWidth || !slots.length) return;
  if (paper.clientWidth !== paperWidth) invalidateSlots();
  paperWidth = paper.clientWidth;
  const anchorIndex = Math.min(getBlockIndex(scrollAnchor.bar), slots.length - 1);
  let hasDrawn = false;
  // The blocks are visited outwards from the anchor, because the position of each depends on those before it.
  for (const step of [1, -1]) {
    for (let index = anchorIndex; slots[index]; index += step) {
      const slot = slots[index];
      if (index !== anchorIndex && getViewportDistance(slot.element) > PRELOAD_MARGIN_PX) break;
      hasDrawn ||= !slot.isCurrent;
      if (!slot.isCurrent) drawSlot(slot);
      restoreAnchor();
    }
  }
  const staleSlots = slots.filter(
    ({ rows, isCurrent, element }) => rows.length && (!isCurrent || getViewportDistance(element) > RETAIN_MARGIN_PX),
  );
  const heights = staleSlots.map(({ element }) => element.getBoundingClientRect().height);
  for (const [index, slot] of staleSlots.entries()) eraseSlot(slot, heights[index]);
  if (hasDrawn) for (const listener of drawListeners) listener();
}

/** @param {Block[]} blocks Those that are shown already are not drawn again. */
export function showBlocks(blocks) {
  updateAnchor();
  const defaultHeight = slots.find((slot) => slot.rows.length)?.element.offsetHeight || DEFAULT_BLOCK_HEIGHT_PX;
  for (const slot of slots.slice(blocks.length)) slot.element.remove();
  slots = blocks.map((block, index) => {
    if (slots[index]) return slots[index].block === block ? slots[index] : { ...slots[index], block, isCurrent: false };
    const slot = { block, element: createElement("div", { className: "score-block" }), rows: [], isCurrent: false };
    eraseSlot(slot, defaultHeight);
    paper.append(slot.element);
    return slot;
  });
  // When a song is reopened from the cache, a later subscriber of the same state change unhides the view.
  if (paper.clientWidth) drawVisibleSlots();
  else queueMicrotask(drawVisibleSlots);
}

export function clearBlocks() {
  showBlocks([]);
  scrollAnchor = { bar: 1, offset: SCROLL_MARGIN_PX };
  anchoredScrollTop = scrollElement.scrollTop;
}

function invalidateSlots() {
  for (const slot of slots) slot.isCurrent = false;
}

/** @param {typeof layoutOptions} options */
export function setLayoutOptions(options) {
  if (JSON.stringify(options) === JSON.stringify(layoutOptions)) return;
  updateAnchor();
  layoutOptions = options;
  scrollAnchor.offset = Math.max(scrollAnchor.offset, 0); // a lower row might otherwise leave the viewport
  invalidateSlots();
  drawVisibleSlots();
}

/**
 * Scrolls as little as possible to show a bar, and with `track`, that track's staff.
 * @param {number} bar
 * @param {{track?: number, alignsTop?: boolean}} [options] With `alignsTop`, a row that is cut off moves to the top.
 */
export function revealBar(bar, { track, alignsTop = false } = {}) {
  if (bar > getBarCount()) return;
  updateAnchor();
  if (!findRow(bar) || !paper.clientWidth) {
    scrollAnchor = { bar, offset: SCROLL_MARGIN_PX };
    drawVisibleSlots();
  }
  const row = findRow(bar);
  if (!row || !paper.clientWidth) return;
  const rowRange = getVerticalRange(row.element);
  const canvasTop = getVerticalRange(row.canvas).top;
  const cell = row.cells.find((cell) => cell.bar === bar && cell.track === track);
  const top = cell ? canvasTop + cell.staffTop - 3 * SCROLL_MARGIN_PX : rowRange.top;
  const bottom = cell ? canvasTop + cell.bottom + 3 * SCROLL_MARGIN_PX : rowRange.bottom;
  const overflow = Math.max(bottom - scrollElement.clientHeight, 0);
  const shift = top < 0 || (alignsTop && overflow) ? top : Math.min(overflow, top);
  if (Math.abs(shift) < 1) return;
  scrollAnchor = { bar, offset: rowRange.top - shift };
  drawVisibleSlots();
}

/** @type {(point: {clientX: number, clientY: number}) => (ScoreHit & {distance: number}) | undefined} */
export function findNearestCell({ clientX, clientY }) {
  const hits = listRows().flatMap(({ canvas, cells }) => {
    const origin = canvas.getBoundingClientRect();
    const [x, y] = [clientX - origin.left, clientY - origin.top];
    return cells.map((cell) => {
      const distance = getDistanceToInterval(y, cell.top, cell.bottom);
      return { cell, x, y, distance, horizontalDistance: getDistanceToInterval(x, cell.left, cell.right) };
    });
  });
  // The staff is chosen first, so that a drag past the end of a short row stays in that row.
  return findNearest(hits, (hit) => hit.distance + hit.horizontalDistance / paperWidth);
}

scrollElement.addEventListener("scroll", () => {
  updateAnchor();
  drawVisibleSlots();
});
// Drawing inside the observer's callback could resize the observed element again, by adding its scrollbar.
new ResizeObserver(() => requestAnimationFrame(drawVisibleSlots)).observe(scrollElement);
