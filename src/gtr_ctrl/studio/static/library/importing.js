// Ways to start a song without the model: a file, pasted text, or blank bars.

import { ApiError, encodeBase64, requestJson } from "../core/api_client.js";
import { registerCommand } from "../core/commands.js";
import { getElement, isTextInput } from "../core/dom.js";
import { openSong } from "../core/navigation.js";
import { getErrorMessage, showNotice } from "../core/notices.js";
import { state } from "../core/store.js";
import { runTask } from "../core/tasks.js";
import { bindDialogForm, getNamedControls } from "../forms/form_controls.js";
import { BAND_NAMES, createInstrumentPicker } from "../forms/instrument_picker.js";

const fileInput = getElement("file-input", HTMLInputElement);

/** @param {Song} song */
async function openImportedSong({ id, version: { remarks } }) {
  await openSong(id);
  if (remarks.length) showNotice(remarks.join(". "), { key: "remarks" });
}

/** @type {(file: File, signal: AbortSignal) => Promise<Song>} */
async function uploadFile(file, signal) {
  const limitMb = state.choices.limits.file_mb;
  if (file.size > limitMb * 2 ** 20) throw new ApiError(`it is larger than the limit of ${limitMb} MB`);
  const content = await encodeBase64(file).catch(() => {
    throw new ApiError("it cannot be read; choose a file, not a directory");
  });
  return requestJson("POST", "songs/import", { file: content, name: file.name }, { signal });
}

/**
 * Adds each file to the library. A single file is opened too.
 * @param {File[]} files
 */
async function importFiles(files) {
  let importedCount = 0;
  for (const file of files) {
    try {
      const song = await runTask(`Opening ${file.name}`, ({ signal }) => uploadFile(file, signal));
      if (!song) break;
      importedCount++;
      if (files.length === 1) return await openImportedSong(song);
      dispatchEvent(new Event("librarychange"));
    } catch (error) {
      showNotice(`cannot open ${file.name}: ${getErrorMessage(error)}`, { isError: true });
    }
  }
  if (importedCount) showNotice(`added ${importedCount} of ${files.length} files to your songs`);
}

const pasteDialog = bindDialogForm("paste-dialog", async (values) =>
  openImportedSong(await requestJson("POST", "songs/import", values)),
);
bindDialogForm("blank-dialog", async (values) => openImportedSong(await requestJson("POST", "songs/blank", values)));
createInstrumentPicker(
  getElement("blank-instruments"),
  () => BAND_NAMES.filter((name) => !name.includes(":")),
  "distorted",
);

/** @param {DataTransfer} transfer */
function importTransfer(transfer) {
  if (transfer.files.length) {
    importFiles([...transfer.files]);
  } else if (transfer.getData("text/plain").trim()) {
    getNamedControls(pasteDialog.form)[0].value = transfer.getData("text/plain");
    pasteDialog.dialog.showModal();
  }
}

addEventListener("paste", (event) => {
  if (event.defaultPrevented || isTextInput(event.target) || document.querySelector("dialog:modal")) return;
  event.preventDefault();
  if (event.clipboardData) importTransfer(event.clipboardData);
});
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") importTransfer(event.dataTransfer);
  });
}
fileInput.onchange = () => {
  importFiles([...(fileInput.files ?? [])]);
  fileInput.value = "";
};
getElement("open-file").onclick = () => fileInput.click();
registerCommand({ label: "Open a file", keys: ["Mod+O"], worksInInputs: true, run: () => fileInput.click() });
