// The bar above the score: the choice of pane, and the selected bars.

import { registerCommand } from "../core/commands.js";
import { formatBarRange, formatCount, formatTrackName, getElement } from "../core/dom.js";
import { setState, state, subscribe } from "../core/store.js";

const paneButtons = getElement("panes").querySelectorAll("button");
const selectionLabel = getElement("selection-label");

function renderPane() {
  getElement("workspace").dataset.pane = state.pane;
  for (const button of paneButtons) button.ariaPressed = String(button.dataset.pane === state.pane);
}

/** @param {Region} region */
function formatRegion({ first, last, tracks }) {
  const bars = formatBarRange(first, last);
  if (tracks.length !== 1) return tracks.length ? `${bars} · ${formatCount(tracks.length, "track")}` : bars;
  return `${bars} · ${formatTrackName(state.shown?.version?.tracks[tracks[0] - 1] ?? "", tracks[0] - 1)}`;
}

const clearSelection = () => setState({ selection: null });

subscribe(["pane"], renderPane);
subscribe(["selection"], ({ selection }) => {
  selectionLabel.hidden = !selection;
  selectionLabel.querySelector("span")?.replaceChildren(selection ? formatRegion(selection) : "");
});
for (const button of paneButtons) {
  button.onclick = () => setState({ pane: /** @type {State["pane"]} */ (button.dataset.pane) });
}
getElement("clear-selection").onclick = clearSelection;
registerCommand({
  label: "Clear the selection",
  keys: ["Escape"],
  isEnabled: () => !!state.selection,
  run: clearSelection,
});
renderPane();
