// Copies the work that earlier versions kept in IndexedDB into the library. The database is only read.

import { encodeBase64, requestJson } from "../core/api_client.js";
import { formatCount } from "../core/dom.js";
import { getErrorMessage, showNotice } from "../core/notices.js";
import { runTask } from "../core/tasks.js";
import { loadFormValues, saveFormValues } from "../forms/form_storage.js";

const DATABASE_NAME = "gtr-ctrl";
const STORE_NAME = "work";
const MIGRATED_STORAGE_KEY = "migrated-work";

/**
 * @typedef {object} StoredWork
 * @property {{id: string}[]} steps
 * @property {{values?: FormValues, own?: {genre: {generate: string}, band: {generate: string[]}}}} [settings]
 */

/** @type {<Result>(request: IDBRequest<Result>) => Promise<Result>} */
const waitForRequest = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @returns {Promise<StoredWork | undefined>} */
async function readStoredWork() {
  // Opening a missing database would create it.
  if (!(await indexedDB.databases()).some(({ name }) => name === DATABASE_NAME)) return;
  const database = await waitForRequest(indexedDB.open(DATABASE_NAME));
  try {
    return await waitForRequest(database.transaction(STORE_NAME).objectStore(STORE_NAME).get("state"));
  } finally {
    database.close();
  }
}

/** @type {(value: unknown) => Promise<unknown>} */
async function encodeBlobs(value) {
  if (value instanceof Blob) return encodeBase64(value);
  if (Array.isArray(value)) return Promise.all(value.map(encodeBlobs));
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(async ([key, item]) => [key, await encodeBlobs(item)]);
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {StoredWork} work */
function migrateFormValues({ settings: { values, own } = {} }) {
  if (!values || !own || loadFormValues("generate")) return;
  saveFormValues("generate", { ...values, genre: own.genre.generate, instruments: own.band.generate.join() });
  dispatchEvent(new Event("storage")); // the browser notifies only other tabs
}

/** @param {StoredWork} work */
async function migrateSongs(work) {
  // Another library has another token, and a tab that still runs the earlier version can add steps.
  const fingerprint = JSON.stringify([localStorage.getItem("token"), work.steps.map((step) => step.id)]);
  if (!work.steps.length || localStorage.getItem(MIGRATED_STORAGE_KEY) === fingerprint) return;
  const result = await runTask("Moving your work to the library", async ({ signal }) =>
    requestJson("POST", "migrate", { state: await encodeBlobs(work) }, { signal }),
  );
  if (!result) return;
  localStorage.setItem(MIGRATED_STORAGE_KEY, fingerprint);
  dispatchEvent(new Event("librarychange"));
  if (result.new_step_count) {
    showNotice(`your work in this browser is now in the library: ${formatCount(result.songs.length, "song")}`);
  }
  if (result.problems.length) showNotice(result.problems.join(". "), { isError: true });
}

export async function migrateBrowserStorage() {
  try {
    const work = await readStoredWork();
    if (!work) return;
    migrateFormValues(work);
    await migrateSongs(work);
  } catch (error) {
    const message = `the work stored in this browser is intact, but cannot be moved to the library: ${getErrorMessage(error)}`;
    showNotice(message, { isError: true, action: { label: "Try again", run: migrateBrowserStorage } });
  }
}
