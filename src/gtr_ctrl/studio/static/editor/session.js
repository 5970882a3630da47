// Sends edit commands to the server in the order of the keystrokes. The server moves the cursor too, because where it
// goes depends on the music.

import { showError, showNotice } from "../core/notices.js";
import { enqueue, writeSong } from "../core/song_session.js";
import { setState, state, subscribe } from "../core/store.js";

const CLIPBOARD_STORAGE_KEY = "copied-bars"; // local storage shares it between tabs

/** @typedef {EditCommand | (() => EditCommand)} PendingCommand A function is called when the command is sent. */

/** @type {EditorPosition | null} Where the next command acts. It lags behind a click whose command is queued. */
let confirmedCursor = null;
/** @type {PendingCommand[] | null} The last queued request, if it is unsent and only moves the cursor. */
let unsentMoves = null;
let pendingRequestCount = 0;
let pendingClickCount = 0;

export const getClipboard = () => localStorage.getItem(CLIPBOARD_STORAGE_KEY);

/** @param {EditorState} editor */
function adoptEditorState(editor) {
  confirmedCursor = editor.cursor;
  if (state.cursor && !pendingClickCount) setState({ editor, cursor: { ...editor.cursor, tick: editor.status.tick } });
  if (!editor.clipboard) return;
  try {
    localStorage.setItem(CLIPBOARD_STORAGE_KEY, editor.clipboard);
    showNotice("copied the bars", { key: "editor" });
  } catch {
    localStorage.removeItem(CLIPBOARD_STORAGE_KEY);
    showNotice("these bars are too many to copy; select fewer", { isError: true, key: "editor" });
  }
}

/**
 * Queues one request, which is one undo step.
 * @param {PendingCommand[]} commands
 * @param {() => void} [onSettled] Called before the response is shown.
 * @returns {Promise<string[]>} The reasons why commands were skipped.
 */
function queueRequest(commands, onSettled) {
  unsentMoves = null;
  pendingRequestCount++;
  const errors = writeSong("edits", (_, version) => {
    if (unsentMoves === commands) unsentMoves = null;
    const resolved = commands.map((command) => (typeof command === "function" ? command() : command));
    return { version, cursor: confirmedCursor, commands: resolved };
  })
    .finally(() => {
      pendingRequestCount--;
      onSettled?.();
    })
    .then((response) => {
      if (response) adoptEditorState({ ...response.editor, isUserInput: commands.length > 0 });
      return response?.editor.errors ?? [];
    })
    .catch((error) => {
      showError(error);
      return [];
    });
  enqueue(() => errors); // the next request needs this one's cursor
  return errors;
}

/** @type {(command: PendingCommand) => Promise<string[]>} Resolves to the errors, which the caller shows. */
export const requestEdit = (command) => queueRequest([command]);

/** @param {PendingCommand[]} commands */
export async function sendCommands(...commands) {
  const [error] = await queueRequest(commands);
  if (error) showNotice(error, { key: "editor" });
}

/** @param {string} direction Moves that queue up behind a slow request share the next one. */
export function moveCursor(direction) {
  const command = { type: "move", direction, hidden_tracks: state.view.hiddenTracks ?? [] };
  if (unsentMoves) {
    unsentMoves.push(command);
    return;
  }
  const commands = [command];
  queueRequest(commands);
  unsentMoves = commands;
}

/** @type {(position: EditorPosition, tick: number, step?: number) => void} The cursor is shown at once. */
export function placeCursor(position, tick, step) {
  pendingClickCount++;
  setState({ cursor: { ...position, tick } });
  queueRequest([{ type: "select", position, step }], () => pendingClickCount--);
}

export const closeEditor = () => setState({ cursor: null, editor: null });

// After an undo or a change of take, the cursor may be outside the song, and its status is outdated.
subscribe(["shown"], ({ shown, cursor }, previous) => {
  if (!cursor || !shown?.version) closeEditor();
  else if (!pendingRequestCount && shown.version.id !== previous.shown?.version?.id) queueRequest([]);
});
