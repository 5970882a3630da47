// Playback: the player, its controls, and the playhead in the score.

import { showPlayhead } from "../score/index.js";
import "./mixer.js";
import { player } from "./player.js";
import "./transport.js";

let wasPlaying = false;

// The score scrolls to the playhead, so a paused player shows none.
player.events.addEventListener("statuschange", () => {
  const { bar, tick, isPlaying } = player.status;
  if (isPlaying || wasPlaying) showPlayhead(isPlaying ? { bar, tick } : null);
  wasPlaying = isPlaying;
});
