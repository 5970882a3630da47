// The open song's history: every batch of takes and every version, including those that Undo has left behind.

import { requestJson } from "../core/api_client.js";
import { createButton, createElement, formatCount, formatTimestamp, getElement } from "../core/dom.js";
import { enqueue, writeSong } from "../core/song_session.js";
import { state } from "../core/store.js";
import { describeBatch } from "./batch_text.js";

const PAGE_SIZE = 200;

const dialog = getElement("history-dialog", HTMLDialogElement);

/**
 * @param {string} label
 * @param {string} detail
 * @param {boolean} isCurrent
 * @param {{version: number} | {batch: number}} target
 */
function createHistoryRow(label, detail, isCurrent, target) {
  const restore = () => {
    dialog.close();
    return isCurrent ? null : writeSong("restore", () => target);
  };
  const button = createButton(label, restore, { ariaCurrent: String(isCurrent) });
  button.append(" ", createElement("small", {}, detail));
  return createElement("li", { dataset: { target: JSON.stringify(target) } }, button);
}

/** @type {(song: Song, batch: Batch) => HTMLElement} */
function createBatchRow(song, batch) {
  const detail = `${formatCount(batch.takes.length, "take")} · ${formatTimestamp(batch.created)}`;
  return createHistoryRow(describeBatch(batch), detail, batch.id === song.batch?.id, { batch: batch.id });
}

/** @type {(song: Song, step: HistoryStep) => HTMLElement} */
function createStepRow(song, { id, label, created, version, batch }) {
  return createHistoryRow(label, formatTimestamp(created), id === song.step, batch === null ? { version } : { batch });
}

/** @type {(song: Song, beforeStep?: number) => Promise<void>} */
async function appendSteps(song, beforeStep) {
  const query = beforeStep === undefined ? "" : `&before=${beforeStep}`;
  /** @type {{steps: HistoryStep[]}} */
  const { steps } = await requestJson("GET", `songs/${song.id}/history?limit=${PAGE_SIZE}${query}`);
  getElement("step-list").append(...steps.map((step) => createStepRow(song, step)));
  const olderButton = getElement("load-older-steps");
  olderButton.hidden = steps.length < PAGE_SIZE;
  olderButton.onclick = () => {
    olderButton.hidden = true;
    return appendSteps(song, steps.at(-1)?.id);
  };
}

export function openHistory() {
  return enqueue(async () => {
    const { song } = state;
    if (!song) return;
    getElement("step-list").replaceChildren();
    /** @type {[{batches: Batch[]}, unknown]} */
    const [{ batches }] = await Promise.all([requestJson("GET", `songs/${song.id}/batches`), appendSteps(song)]);
    getElement("batch-list").replaceChildren(...batches.map((batch) => createBatchRow(song, batch)));
    dialog.showModal();
  });
}
