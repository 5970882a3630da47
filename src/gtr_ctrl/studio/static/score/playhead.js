// The line that follows playback.

import { createElement } from "../core/dom.js";
import { getBarCells, getTickX, setBox } from "./geometry.js";
import { addDrawListener, findRow, revealBar, scrollElement } from "./viewport.js";

const FOLLOW_PAUSE_MS = 4000; // after the user's input in the score
const OVERHANG_PX = 10;

const playhead = createElement("div", { className: "playhead" });
/** @type {{bar: number, tick: number} | null} */
let position = null;
let lastInputTime = -Infinity;

/** @param {boolean} [isRowNew] Whether the row may have another height than when the playhead entered it. */
function drawPlayhead(isRowNew) {
  const row = position && findRow(position.bar);
  if (!position || !row) return playhead.remove();
  const cells = getBarCells(row.cells, position.bar);
  if (isRowNew || playhead.parentNode !== row.canvas) {
    const top = cells[0].top - OVERHANG_PX;
    row.canvas.append(setBox(playhead, { top, height: cells[cells.length - 1].bottom + OVERHANG_PX - top }));
  }
  playhead.style.translate = `${getTickX(cells, position.tick)}px`;
  playhead.dataset.bar = String(position.bar);
}

/** @param {typeof position} newPosition A written bar, and ticks from its start at 960 per quarter note. */
export function showPlayhead(newPosition) {
  const previousRow = position && findRow(position.bar);
  const isNewBar = !!newPosition && newPosition.bar !== position?.bar;
  position = newPosition;
  if (position && isNewBar && performance.now() - lastInputTime > FOLLOW_PAUSE_MS) {
    const row = findRow(position.bar);
    // A row that is taller than the viewport stays where the user has scrolled it.
    const isTall = !!row && row === previousRow && row.element.offsetHeight > scrollElement.clientHeight;
    if (!isTall) revealBar(position.bar, { alignsTop: true });
  }
  drawPlayhead();
}

addDrawListener(() => drawPlayhead(true));
for (const type of ["wheel", "touchmove", "pointerdown"]) {
  scrollElement.addEventListener(type, () => (lastInputTime = performance.now()), { passive: true });
}
