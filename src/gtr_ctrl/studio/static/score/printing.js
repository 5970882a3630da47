// The whole score at the width of a printed page.

import { createElement } from "../core/dom.js";
import { state } from "../core/store.js";
import { listStaves } from "./blocks.js";
import { renderBlock } from "./engraving.js";
import { getLayoutOptions } from "./options.js";
import { getBlocks } from "./viewport.js";

const PAGE_WIDTH_PX = 690; // fits A4 and Letter inside margins of 12 mm
const PRINT_SCALE = 0.72;

/** @param {alphaTab.model.Staff} staff */
function formatTuning({ track, tuning }) {
  const names = tuning.toReversed().map((pitch) => alphaTab.model.Tuning.getTextForTuning(pitch, false));
  return `${track.name}: ${names.join(" ")}`;
}

/** Returns the visible tracks of the music on screen, under its title and tunings. */
export function renderForPrint() {
  const blocks = getBlocks();
  const options = { ...getLayoutOptions(), width: PAGE_WIDTH_PX, scale: PRINT_SCALE };
  const rows = blocks.flatMap((block) => renderBlock(block, options));
  const staves = blocks.length ? listStaves(blocks[0].score).filter((staff) => staff.showTablature) : [];
  const artist = blocks.map(({ score }) => score.artist).find(Boolean) ?? "";
  const page = createElement(
    "div",
    { className: "score-print" },
    createElement("h1", {}, state.shown?.version?.title || (state.song?.name ?? "")),
    createElement("h2", {}, artist),
    createElement("p", {}, staves.map(formatTuning).join(" · ")),
    ...rows.map((row) => row.element),
  );
  page.style.width = `${PAGE_WIDTH_PX}px`;
  return page;
}
