// Pointer input on the score. A click or tap is reported to listeners, and a drag selects bars. By touch, a drag
// starts sideways or after a long press, so that a vertical swipe only scrolls.

import { setState, state } from "../core/store.js";
import { findNearestCell, listRows, scrollElement } from "./viewport.js";

const MAX_HIT_DISTANCE_PX = 32;
const MIN_DRAG_DISTANCE_PX = { mouse: 6, touch: 14 };
const LONG_PRESS_MS = 450;
const AUTOSCROLL_MARGIN_PX = 36;
const AUTOSCROLL_SPEED = 0.3; // pixels per frame, for each pixel inside the margin

/** @typedef {{bar: number, track: number}} Corner */

/** @type {{start: PointerEvent, latest: PointerEvent, anchor: Corner, isDrag: boolean, timer: number} | null} */
let gesture = null;
/** @type {PointerEvent | null} The start of the last gesture, if it was no drag. */
let clickStart = null;
/** @type {((hit: ScoreHit | null) => void)[]} */
const clickListeners = [];

/** @param {(hit: ScoreHit | null) => void} listener It gets null for a click beside the staves. */
export const addClickListener = (listener) => clickListeners.push(listener);

export const listVisibleTracks = () => [...new Set(listRows()[0]?.cells.map((cell) => cell.track))];

/** @type {(anchor: Corner, focus: Corner) => void} Selects the visible tracks between two corners. */
export function selectBetween(anchor, focus) {
  const [firstTrack, lastTrack] = [Math.min(anchor.track, focus.track), Math.max(anchor.track, focus.track)];
  const selection = {
    first: Math.min(anchor.bar, focus.bar),
    last: Math.max(anchor.bar, focus.bar),
    tracks: listVisibleTracks().filter((track) => firstTrack <= track && track <= lastTrack),
  };
  if (JSON.stringify(selection) !== JSON.stringify(state.selection)) setState({ selection });
}

/** @type {(region: Region) => {start: Corner, end: Corner}} */
function getCorners({ first, last, tracks }) {
  const numbers = tracks.length ? tracks : listVisibleTracks();
  return { start: { bar: first, track: Math.min(...numbers) }, end: { bar: last, track: Math.max(...numbers) } };
}

/** @type {(event: MouseEvent) => ScoreHit | null} */
function findHit(event) {
  const hit = findNearestCell(event);
  return hit && hit.distance <= MAX_HIT_DISTANCE_PX ? hit : null;
}

function extendSelection() {
  const hit = gesture && findNearestCell(gesture.latest);
  if (gesture && hit) selectBetween(gesture.anchor, hit.cell);
}

function scrollTowardsPointer() {
  if (!gesture?.isDrag) return;
  const { top, bottom } = scrollElement.getBoundingClientRect();
  const { clientY } = gesture.latest;
  const depth =
    Math.max(clientY - bottom + AUTOSCROLL_MARGIN_PX, 0) - Math.max(top + AUTOSCROLL_MARGIN_PX - clientY, 0);
  // A sideways drag along the first or last visible staff must not scroll.
  if (depth && Math.abs(clientY - gesture.start.clientY) > MIN_DRAG_DISTANCE_PX.touch) {
    scrollElement.scrollTop += depth * AUTOSCROLL_SPEED;
    extendSelection();
  }
  requestAnimationFrame(scrollTowardsPointer);
}

function startDrag() {
  if (!gesture || gesture.isDrag) return;
  clearTimeout(gesture.timer);
  gesture.isDrag = true;
  scrollElement.setPointerCapture(gesture.start.pointerId);
  extendSelection();
  requestAnimationFrame(scrollTowardsPointer);
}

function endGesture() {
  clearTimeout(gesture?.timer);
  gesture = null;
}

/** @type {(event: PointerEvent, hit: ScoreHit | null) => Corner | undefined} The corner that stays, if it is a resize. */
function findFixedCorner({ target, shiftKey }, hit) {
  const corners = state.selection && getCorners(state.selection);
  const edge = target instanceof HTMLElement ? target.dataset.edge : undefined;
  if (edge) return edge === "start" ? corners?.end : corners?.start;
  if (!shiftKey || !hit) return undefined;
  if (!corners) return state.cursor ?? hit.cell;
  return hit.cell.bar < corners.start.bar ? corners.end : corners.start;
}

scrollElement.addEventListener("pointerdown", (event) => {
  endGesture();
  const isOnScrollbar = event.target === scrollElement && event.offsetX >= scrollElement.clientWidth;
  if (event.button !== 0 || !event.isPrimary || isOnScrollbar) return;
  const hit = findHit(event);
  const fixedCorner = findFixedCorner(event, hit);
  const anchor = fixedCorner ?? findNearestCell(event)?.cell;
  if (!anchor) return;
  const timer = event.pointerType === "mouse" ? 0 : setTimeout(startDrag, LONG_PRESS_MS);
  gesture = { start: event, latest: event, anchor, isDrag: false, timer };
  if (fixedCorner) startDrag();
});

scrollElement.addEventListener("pointermove", (event) => {
  if (event.pointerId !== gesture?.start.pointerId) return;
  if (!event.buttons) return endGesture(); // the button was released outside the score
  gesture.latest = event;
  const [deltaX, deltaY] = [event.clientX - gesture.start.clientX, event.clientY - gesture.start.clientY].map(Math.abs);
  if (gesture.isDrag) extendSelection();
  else if (event.pointerType === "mouse") Math.hypot(deltaX, deltaY) > MIN_DRAG_DISTANCE_PX.mouse && startDrag();
  else if (deltaX > Math.max(deltaY, MIN_DRAG_DISTANCE_PX.touch)) startDrag();
  else if (deltaY > MIN_DRAG_DISTANCE_PX.touch) endGesture();
});

scrollElement.addEventListener("pointerup", (event) => {
  if (event.pointerId !== gesture?.start.pointerId) return;
  clickStart = gesture.isDrag ? null : gesture.start;
  endGesture();
});

// A tap's click follows its pointerup, and would press any keypad button that a listener had put under the finger.
scrollElement.addEventListener("click", () => {
  if (!clickStart) return;
  const hit = findHit(clickStart);
  clickStart = null;
  if (state.selection) setState({ selection: null });
  for (const listener of clickListeners) listener(hit);
});

scrollElement.addEventListener("pointercancel", endGesture);
scrollElement.addEventListener("dblclick", (event) => {
  const hit = findHit(event);
  if (hit) selectBetween(hit.cell, hit.cell);
});
// After a long press, the browser would still scroll or open its context menu.
scrollElement.addEventListener("touchmove", (event) => gesture?.isDrag && event.cancelable && event.preventDefault(), {
  passive: false,
});
scrollElement.addEventListener("contextmenu", (event) => gesture && event.preventDefault());
