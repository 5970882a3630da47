// The Notation and zoom controls, and the layout options that follow from the view settings.

import { createButton, getElement, isPhoneLayout } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { updateView } from "../core/view_settings.js";
import { setLayoutOptions } from "./viewport.js";

const ZOOM_LEVELS = [0.7, 0.85, 1, 1.2, 1.45, 1.75];

/** @param {number} step */
function changeZoom(step) {
  const zoom = ZOOM_LEVELS[ZOOM_LEVELS.indexOf(state.view.zoom ?? 1) + step];
  if (zoom) updateView({ zoom });
}

export function getLayoutOptions() {
  const { zoom = 1, hiddenTracks = [], notation = false } = state.view;
  return { scale: zoom * (isPhoneLayout() ? 0.8 : 0.9), hiddenTracks, showsNotation: notation };
}

/** @type {(label: string, symbol: string, onclick: () => void) => HTMLButtonElement} */
const createOptionButton = (label, symbol, onclick) =>
  createButton(symbol, onclick, { className: "quiet icon", ariaLabel: label, title: label });

const notationButton = createOptionButton("Standard notation", "\uE050", () =>
  updateView({ notation: !state.view.notation }),
);
notationButton.classList.add("clef-symbol");
getElement("score-options").append(
  notationButton,
  createOptionButton("Zoom out", "−", () => changeZoom(-1)),
  createOptionButton("Zoom in", "+", () => changeZoom(1)),
);

function applyViewSettings() {
  notationButton.ariaPressed = String(!!state.view.notation);
  setLayoutOptions(getLayoutOptions());
}

subscribe(["view"], applyViewSettings);
addEventListener("resize", applyViewSettings);
applyViewSettings();
