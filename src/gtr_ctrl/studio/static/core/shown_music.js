// Derives the music on screen from a song: its kept version, a take under review, or that take's original.

import { requestBytes } from "./api_client.js";
import { setState, state } from "./store.js";
import { getViewSettings, queueViewChanges } from "./view_settings.js";

/** @type {(song: Song | null) => Take | undefined} */
export const getSelectedTake = (song) => song?.batch?.takes[song.batch.selected];

/** @type {(song: Song, isComparing: boolean) => Version} */
export function getVisibleVersion(song, isComparing) {
  return (isComparing ? song.batch?.original : getSelectedTake(song)?.version) ?? song.version;
}

/** @param {Version} version */
function createLoader(version) {
  /** @type {Promise<Uint8Array> | null} */
  let request = null;
  return () => {
    request ??= requestBytes(`versions/${version.id}/score`).catch((error) => {
      request = null;
      throw error;
    });
    return request;
  };
}

/** @type {(song: Song, isComparing: boolean) => Region[]} */
function getGeneratedRegions(song, isComparing) {
  const take = getSelectedTake(song);
  if (!take || isComparing || !song.batch?.original) return [];
  return take.bar_ranges.map(([first, last]) => ({ first, last, tracks: take.tracks }));
}

/** @type {(region: Region | null, version: Version) => Region | null} */
function clampRegion(region, { bars, tracks }) {
  if (!region || (region.last <= bars && region.tracks.every((track) => track <= tracks.length))) return region;
  const remainingTracks = region.tracks.filter((track) => track <= tracks.length);
  if (region.first > bars || (region.tracks.length && !remainingTracks.length)) return null;
  return { first: region.first, last: Math.min(region.last, bars), tracks: remainingTracks };
}

/**
 * @param {Song} song
 * @param {{isComparing?: boolean, autoplay?: boolean, patch?: unknown, stream?: Shown["stream"], keepsView?: boolean}}
 *   [options] `patch` must start from the music on screen. With `keepsView`, the view settings and the cursor are
 *   carried over to another song.
 */
export function showSong(song, options = {}) {
  const isSameSong = song.id === state.song?.id;
  const { autoplay = false, patch = null, stream = null, keepsView = isSameSong } = options;
  const isSameBatch = isSameSong && song.batch?.id === state.song?.batch?.id;
  const isComparing = !!song.batch?.original && (options.isComparing ?? (isSameBatch && state.isComparing));
  const version = getVisibleVersion(song, isComparing);
  const generated = getGeneratedRegions(song, isComparing);
  let { shown } = state;
  const isSameVersion = isSameSong && shown?.version?.id === version.id;
  if (!shown || !isSameVersion || autoplay || JSON.stringify(generated) !== JSON.stringify(shown.generated)) {
    const loadBytes = shown && isSameVersion ? shown.loadBytes : createLoader(version);
    shown = { songId: song.id, version, loadBytes, generated, patch: isSameVersion ? null : patch, stream, autoplay };
  }
  if (keepsView && !isSameSong) queueViewChanges(song.id, state.view);
  const view = keepsView ? state.view : getViewSettings(song);
  const selection = clampRegion(view.selection ?? null, version);
  setState({ screen: "song", song, isComparing, shown, view, selection, cursor: keepsView ? state.cursor : null });
}

/** @param {Partial<State>} changes */
export function closeSong(changes) {
  setState({ song: null, isComparing: false, shown: null, view: {}, selection: null, cursor: null, ...changes });
}
