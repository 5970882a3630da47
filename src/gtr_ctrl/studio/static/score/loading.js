// Keeps the drawn blocks equal to `state.shown`: by a patch where there is one, and otherwise from the whole file.

import { ApiError } from "../core/api_client.js";
import { dismissNotice, showNotice } from "../core/notices.js";
import { state, subscribe } from "../core/store.js";
import { applyPatch, parseScore, splitIntoBlocks } from "./blocks.js";
import { clearBlocks, getBlocks, listVisibleRows, revealBar, scrollElement, showBlocks } from "./viewport.js";

const SERVER_DOWN_NOTICE_KEY = "server-down";
const RETRY_DELAY_MS = 1000;
const LYRICS_REFRESH_DELAY_MS = 2000;
const MAX_CACHED_VERSIONS = 5; // a batch of takes and its original

/** @type {Map<number, Block[]>} By version ID, from the least recently shown. */
const blockCache = new Map();
/** @type {{patches: ScorePatch[]} | null} The file that is being fetched, and the edits that were made since. */
let pendingLoad = null;
/** @type {string | number | undefined} The stream or the batch of takes whose new bars were scrolled to last. */
let revealedTakesId;
let hasStaleLyrics = false;

/** Scrolls to the new bars of a batch once, so that comparing its takes does not move the view. */
function revealGeneratedBars() {
  const { shown, song } = state;
  const regions = shown?.generated ?? [];
  if (!shown || !regions.length) return;
  const knownIds = [shown.stream?.id, shown.version ? song?.batch?.id : undefined].filter((id) => id !== undefined);
  const isRevealed = revealedTakesId !== undefined && knownIds.includes(revealedTakesId);
  revealedTakesId = knownIds.at(-1);
  const isInView = listVisibleRows().some((row) =>
    regions.some(({ first, last }) => first <= row.lastBar && row.firstBar <= last),
  );
  if (!isRevealed && !isInView) revealBar(regions[0].first, { track: regions[0].tracks[0], alignsTop: true });
}

/** @param {Block[]} blocks Those of `state.shown`. */
function drawShown(blocks) {
  const versionId = state.shown?.version?.id;
  pendingLoad = null;
  if (versionId !== undefined && !hasStaleLyrics) {
    blockCache.delete(versionId);
    blockCache.set(versionId, blocks);
    for (const id of [...blockCache.keys()].slice(0, -MAX_CACHED_VERSIONS)) blockCache.delete(id);
  }
  showBlocks(blocks);
  revealGeneratedBars();
  scrollElement.dataset.version = String(versionId ?? "");
  scrollElement.ariaBusy = "false";
}

/** @param {Shown} shown */
async function loadShown(shown) {
  /** @type {NonNullable<typeof pendingLoad>} */
  const load = { patches: [] };
  pendingLoad = load;
  scrollElement.ariaBusy = "true";
  for (let attempt = 0; pendingLoad === load; attempt++) {
    try {
      const bytes = await shown.loadBytes();
      if (attempt > 0) dismissNotice(SERVER_DOWN_NOTICE_KEY);
      if (pendingLoad === load) drawShown(load.patches.reduce(applyPatch, splitIntoBlocks(parseScore(bytes))));
    } catch (error) {
      if (pendingLoad !== load) return;
      if (!(error instanceof ApiError && error.status === 0)) {
        pendingLoad = null;
        clearBlocks(); // the music on screen must not be mistaken for the requested version
        throw error;
      }
      if (attempt === 0) showNotice(error.message, { isError: true, key: SERVER_DOWN_NOTICE_KEY });
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
}

/** @param {Shown} shown Its whole file replaces the patched blocks, unless the user has gone on typing. */
async function refreshLyrics(shown) {
  const bytes = state.shown === shown && (await shown.loadBytes().catch(() => null)); // the next edit tries again
  if (!bytes || state.shown !== shown) return;
  hasStaleLyrics = false;
  drawShown(splitIntoBlocks(parseScore(bytes)));
}

subscribe(["shown"], ({ shown }, { shown: previous }) => {
  const continuesStream = !!shown?.stream && shown.stream.id === previous?.stream?.id;
  // A conflicted copy has another song ID, but is a patch of the music on screen.
  if (!shown || (shown.songId !== previous?.songId && !continuesStream && !shown.patch)) {
    pendingLoad = null;
    clearBlocks();
    delete scrollElement.dataset.version;
  }
  if (!shown) return;
  hasStaleLyrics = !!shown.patch && (hasStaleLyrics || shown.patch.shifts_lyrics);
  if (hasStaleLyrics) setTimeout(refreshLyrics, LYRICS_REFRESH_DELAY_MS, shown);
  const cachedBlocks = shown.version && blockCache.get(shown.version.id);
  if (shown.patch && pendingLoad) pendingLoad.patches.push(shown.patch);
  else if (shown.patch && getBlocks().length) drawShown(applyPatch(getBlocks(), shown.patch));
  else if (cachedBlocks) drawShown(cachedBlocks);
  else if (!(pendingLoad && shown.loadBytes === previous?.loadBytes)) loadShown(shown);
});
