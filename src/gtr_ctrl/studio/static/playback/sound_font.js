// The instrument samples, which are fetched once.

import { ApiError, SERVER_DOWN_MESSAGE } from "../core/api_client.js";

/** @type {Uint8Array | undefined} */
let soundFont;

export async function loadSoundFont() {
  try {
    soundFont ??= await (await fetch(new URL("../vendor/sonivox.sf2", import.meta.url))).bytes();
  } catch {
    throw new ApiError(SERVER_DOWN_MESSAGE, { status: 0 });
  }
  return soundFont;
}
