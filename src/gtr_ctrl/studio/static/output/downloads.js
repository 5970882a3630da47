// Exports the music on screen as a tab file, as audio, or to the printer.

import { requestBytes, sendRequest } from "../core/api_client.js";
import { createElement, getElement } from "../core/dom.js";
import { createMenuItem } from "../core/menus.js";
import { showNotice } from "../core/notices.js";
import { getVisibleVersion } from "../core/shown_music.js";
import { enqueue } from "../core/song_session.js";
import { state } from "../core/store.js";
import { runTask } from "../core/tasks.js";
import { renderAudio } from "../playback/audio_export.js";
import { renderForPrint } from "../score/index.js";
import { encodeWav } from "./wav.js";

const OBJECT_URL_LIFETIME_MS = 60_000;
const FORMAT_LABELS = {
  gp: "Guitar Pro 7 and 8",
  gp5: "Guitar Pro 5",
  musicxml: "MusicXML",
  midi: "MIDI",
  tab: "Text tab",
  dadagp: "DadaGP tokens",
  pdf: "PDF",
};

/** @typedef {import("../core/tasks.js").TaskContext} TaskContext */

/**
 * Saves the file that `createFile` returns for the version on screen, once the pending edits are part of it.
 * @param {string} suffix
 * @param {(version: Version, task: TaskContext) => Promise<Blob>} createFile
 */
async function downloadFile(suffix, createFile) {
  const { song, isComparing } = await enqueue(() => ({ ...state }));
  if (!song) return;
  const fileName = song.name + suffix;
  const file = await runTask(`Exporting ${fileName}`, (task) => createFile(getVisibleVersion(song, isComparing), task));
  if (!file) return;
  const link = createElement("a", { href: URL.createObjectURL(file), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS);
}

/** @type {(format: string, suffix: string) => Promise<void>} */
function downloadFormat(format, suffix) {
  return downloadFile(suffix, async (version, { signal }) => {
    const response = await sendRequest("GET", `versions/${version.id}/download?format=${format}`, undefined, {
      signal,
    });
    const omittedFeatures = JSON.parse(response.headers.get("X-Left-Out") ?? "[]");
    if (omittedFeatures.length) showNotice(`${suffix} files cannot store: ${omittedFeatures.join(", ")}`);
    return response.blob();
  });
}

function downloadAudio() {
  return downloadFile(".wav", async (version, task) => {
    const { chunks, sampleRate } = await renderAudio(await requestBytes(`versions/${version.id}/score`), task);
    task.signal.throwIfAborted();
    return encodeWav(chunks, sampleRate);
  });
}

export function createDownloadMenuItems() {
  const suffixes = state.choices.download_formats;
  const formatItems = Object.entries(FORMAT_LABELS)
    .filter(([format]) => format in suffixes)
    .map(([format, label]) =>
      createMenuItem(label, () => downloadFormat(format, suffixes[format]), { detail: suffixes[format] }),
    );
  return [
    ...formatItems,
    createMenuItem("Audio", downloadAudio, { detail: ".wav" }),
    createMenuItem("Print…", () => enqueue(() => print())),
  ];
}

// The browser's own Print command dispatches these events too.
addEventListener("beforeprint", () => state.shown && getElement("print-output").replaceChildren(renderForPrint()));
addEventListener("afterprint", () => getElement("print-output").replaceChildren());
