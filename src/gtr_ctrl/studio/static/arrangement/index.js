// The arrangement view. It is loaded for the music on screen while its pane is open.

import { getElement } from "../core/dom.js";
import { requestWithRetry } from "../core/song_session.js";
import { state, subscribe } from "../core/store.js";
import { grid, setArrangement } from "./cells.js";
import "./grid_input.js";
import { gridElement } from "./grid_view.js";
import { inspectorElement } from "./inspector.js";

const EDIT_DELAY_MS = 400; // after the last keystroke; describing a long song would delay the next one

let loadTimer = 0;

async function loadArrangement() {
  const versionId = state.shown?.version?.id;
  if (state.pane !== "arrangement" || !versionId) return;
  const arrangement =
    versionId === grid.versionId
      ? grid.arrangement
      : await requestWithRetry("GET", `versions/${versionId}/arrangement`);
  if (versionId === state.shown?.version?.id) setArrangement(arrangement, versionId);
}

getElement("arrangement").append(gridElement, inspectorElement);
subscribe(["shown", "pane"], ({ shown }, previous) => {
  if (shown?.songId !== previous.shown?.songId) setArrangement({ sections: [], tracks: [] }, undefined);
  clearTimeout(loadTimer);
  loadTimer = setTimeout(loadArrangement, shown?.patch && shown !== previous.shown ? EDIT_DELAY_MS : 0);
});
