// The batch of takes under review: choosing one, comparing it with the original, and keeping or discarding it.

import { requestJson } from "../core/api_client.js";
import { registerCommand } from "../core/commands.js";
import { createButton, createElement, getElement } from "../core/dom.js";
import { showNotice } from "../core/notices.js";
import { getSelectedTake, showSong } from "../core/shown_music.js";
import { enqueue, writeSong } from "../core/song_session.js";
import { state, subscribe } from "../core/store.js";
import { describeBatch } from "./batch_text.js";
import { requestTakes } from "./jobs.js";

const takeList = getElement("takes");
/** @param {string} id */
const getButton = (id) => getElement(id, HTMLButtonElement);
let renderedBatchId = -1;

/** @param {number} index */
function selectTake(index) {
  return enqueue(async () => {
    const { song } = state;
    if (!song?.batch?.takes[index]) return;
    showSong({ ...song, batch: { ...song.batch, selected: index } }, { isComparing: false, autoplay: true });
    await requestJson("PATCH", `batches/${song.batch.id}`, { selected: index });
  });
}

/** @param {number} offset */
function selectAdjacentTake(offset) {
  const batch = state.song?.batch;
  if (batch) selectTake((batch.selected + offset + batch.takes.length) % batch.takes.length);
}

const toggleOriginal = () => enqueue(() => state.song && showSong(state.song, { isComparing: !state.isComparing }));
const canKeep = () => !!state.song?.batch && !state.isComparing && !!state.shown?.version;
const keepTake = () => writeSong("keep", (_, version) => (canKeep() ? { version } : null));
const discardTakes = () => writeSong("discard", (song) => (song.batch ? {} : null));

function requestMoreTakes() {
  const batch = state.song?.batch;
  if (!batch) return;
  const { seed: _, ...options } = batch.options;
  return requestTakes(batch.action, options, { createsSong: false });
}

async function copyCommand() {
  const command = getSelectedTake(state.song)?.command ?? "";
  await navigator.clipboard.writeText(command);
  showNotice("copied the command line that writes this take again");
}

/** @type {(take: Take, index: number) => HTMLElement} */
function createTakeCard(take, index) {
  const card = createButton("", () => selectTake(index), { className: "take", ariaLabel: `Take ${index + 1}` });
  const details = [take.key, take.genre, take.seed && `seed ${take.seed}`].filter(Boolean).join(" · ");
  card.title = details;
  card.append(
    createElement("strong", {}, `Take ${index + 1}`),
    createElement("small", {}, details),
    createElement("pre", {}, take.preview),
  );
  return card;
}

/** @param {Batch} batch */
function createCards({ original, takes }) {
  const originalCard = createButton("Original", toggleOriginal, { className: "original" });
  return [...(original ? [originalCard] : []), ...takes.map(createTakeCard)];
}

function renderReview() {
  const { song, isComparing } = state;
  const batch = song?.batch;
  const review = getElement("review");
  if (!batch && review.contains(document.activeElement)) getElement("score-view").focus({ preventScroll: true });
  review.hidden = !batch;
  if (!batch) return;
  if (batch.id !== renderedBatchId) takeList.replaceChildren(...createCards(batch));
  renderedBatchId = batch.id;
  for (const [index, card] of takeList.querySelectorAll(".take").entries()) {
    card.ariaPressed = String(index === batch.selected && !isComparing);
  }
  takeList.querySelector(".original")?.setAttribute("aria-pressed", String(isComparing));
  const isOutdated = batch.original && batch.original.id !== song.version.id;
  const summary = isOutdated ? `${describeBatch(batch)}, without your later edits` : describeBatch(batch);
  getElement("review-summary").textContent = getElement("review-summary").title = summary;
  const take = batch.takes[batch.selected];
  getButton("copy-command").hidden = !take.command;
  getButton("copy-command").title = `Copy the command line: ${take.command}`;
  getButton("more-takes").hidden = ["simplify", "harmonize", "transpose"].includes(batch.action); // deterministic
  getButton("discard").hidden = !batch.original && batch.takes.some(({ version }) => version.id === song.version.id);
  getButton("keep").disabled = !canKeep();
  getButton("keep").title = isComparing ? "Choose a take to keep" : `Keep take ${batch.selected + 1}`;
}

subscribe(["song", "isComparing", "shown"], renderReview);
getButton("keep").onclick = keepTake;
getButton("discard").onclick = discardTakes;
getButton("more-takes").onclick = requestMoreTakes;
getButton("copy-command").onclick = copyCommand;
const takeCommand = { group: "Takes", isEnabled: () => !!state.song?.batch };
registerCommand({ ...takeCommand, label: "Next take", keys: ["Alt+PageDown"], run: () => selectAdjacentTake(1) });
registerCommand({ ...takeCommand, label: "Previous take", keys: ["Alt+PageUp"], run: () => selectAdjacentTake(-1) });
registerCommand({ ...takeCommand, label: "Compare with the original", keys: ["\\"], run: toggleOriginal });
