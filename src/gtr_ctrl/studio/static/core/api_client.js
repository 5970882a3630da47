// The client of the library API, which needs the launch URL's token.

const TOKEN_STORAGE_KEY = "token";
export const SERVER_DOWN_MESSAGE = "the studio is not running; start gtr-ctrl studio again";
const UNAUTHORIZED_MESSAGE = "this address lacks the library's token; open the one that gtr-ctrl studio printed";

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {{status?: number, field?: string | null, song?: Song}} [details] `status` is 0 if no response arrived.
   *   `field` is the request field that caused the error, and `song` the current state after a conflict.
   */
  constructor(message, { status = 400, field = null, song } = {}) {
    super(message);
    this.status = status;
    this.field = field;
    this.song = song;
  }
}

/** Moves the token from the URL to local storage, so that it stays out of bookmarks and copied links. */
export function storeLaunchToken() {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  if (!token) return;
  localStorage.setItem(TOKEN_STORAGE_KEY, token);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}

/**
 * Converts the TypeError with which fetch and its streams report a network failure.
 * @param {unknown} error
 * @returns {never}
 */
function rethrowNetworkError(error) {
  throw error instanceof TypeError ? new ApiError(SERVER_DOWN_MESSAGE, { status: 0 }) : error;
}

/**
 * Returns a successful response, or throws an ApiError.
 * @param {string} method
 * @param {string} path Relative to /api/library, unless it starts with /api.
 * @param {unknown} [body]
 * @param {RequestInit} [options]
 */
export async function sendRequest(method, path, body, options) {
  const response = await fetch(path.startsWith("/api/") ? path : `/api/library/${path.replace(/^\//, "")}`, {
    method,
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.getItem(TOKEN_STORAGE_KEY)}` },
    body: JSON.stringify(body),
    ...options,
  }).catch(rethrowNetworkError);
  if (response.ok) return response;
  const { status } = response;
  const { error, field, song } = await response.json().catch(() => ({ error: `the studio failed (status ${status})` }));
  throw new ApiError(status === 401 ? UNAUTHORIZED_MESSAGE : error, { status, field, song });
}

/** @param {Parameters<typeof sendRequest>} request */
export async function requestJson(...request) {
  return (await sendRequest(...request)).json().catch(rethrowNetworkError);
}

/** @param {string} path */
export async function requestBytes(path) {
  return (await sendRequest("GET", path)).bytes().catch(rethrowNetworkError);
}

/**
 * Yields the values of a response in newline-delimited JSON.
 * @param {Response} response
 */
export async function* readJsonLines(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let incompleteLine = "";
  while (reader) {
    const { done, value } = await reader.read().catch(rethrowNetworkError);
    if (done) return;
    const lines = (incompleteLine + value).split("\n");
    incompleteLine = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/** @param {Blob} blob */
export const encodeBase64 = async (blob) => new Uint8Array(await blob.arrayBuffer()).toBase64();
