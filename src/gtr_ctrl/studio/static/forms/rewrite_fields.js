// The bars and tracks of the Rewrite form. They mirror the selection in the score.

import { ApiError } from "../core/api_client.js";
import { createElement, formatCount, formatTrackName, getElement } from "../core/dom.js";
import { setState, state, subscribe } from "../core/store.js";
import { revealBar } from "../score/index.js";
import { clearFormError, showFormError } from "./form_controls.js";

const form = getElement("request-form", HTMLFormElement);
const firstBarInput = getElement("first-bar", HTMLInputElement);
const lastBarInput = getElement("last-bar", HTMLInputElement);
const trackList = getElement("track-list");
let barCount = 0;
let trackNamesKey = "";

const getCheckboxes = () => [...trackList.querySelectorAll("input")];

/** Returns the region that the fields describe, or throws an ApiError. */
export function readRegion() {
  const first = firstBarInput.valueAsNumber;
  const last = lastBarInput.value ? lastBarInput.valueAsNumber : first;
  /** @param {string} message */
  const createError = (message) => new ApiError(message, { field: "bars" });
  if (Number.isNaN(first)) throw createError("choose the bars to rewrite, here or in the score");
  const missingBar = [first, last].find((bar) => !Number.isInteger(bar) || bar < 1 || bar > barCount);
  if (missingBar !== undefined) {
    throw createError(`there is no bar ${missingBar}; this song has ${formatCount(barCount, "bar")}`);
  }
  if (first > last) throw createError(`the first bar, ${first}, comes after the last, ${last}`);
  const tracks = getCheckboxes().flatMap((checkbox, index) => (checkbox.checked ? [index + 1] : []));
  return { first, last, tracks };
}

/** @param {Event} event */
function copyFieldsToSelection({ target }) {
  clearFormError(form);
  const [first, last] = [firstBarInput.valueAsNumber, lastBarInput.valueAsNumber];
  if (target === firstBarInput && !(first <= last)) lastBarInput.value = firstBarInput.value;
  else if (Number.isNaN(first) || (target === lastBarInput && last < first)) firstBarInput.value = lastBarInput.value;
  if (!firstBarInput.value && target !== firstBarInput && target !== lastBarInput) {
    firstBarInput.valueAsNumber = 1;
    lastBarInput.valueAsNumber = barCount;
  }
  try {
    const selection = readRegion();
    setState({ selection });
    revealBar(selection.first);
  } catch (error) {
    const typedValues = [firstBarInput.value, lastBarInput.value];
    const checkedStates = getCheckboxes().map((checkbox) => checkbox.checked);
    setState({ selection: null });
    [firstBarInput.value, lastBarInput.value] = typedValues;
    for (const [index, checkbox] of getCheckboxes().entries()) checkbox.checked = checkedStates[index];
    if (firstBarInput.value) showFormError(form, error);
  }
}

function copySelectionToFields() {
  const { selection } = state;
  firstBarInput.value = String(selection?.first ?? "");
  lastBarInput.value = String(selection?.last ?? "");
  for (const [index, checkbox] of getCheckboxes().entries()) checkbox.checked = !!selection?.tracks.includes(index + 1);
}

/** @type {(name: string, trackIndex: number) => HTMLElement} */
function createTrackCheckbox(name, trackIndex) {
  const checkbox = createElement("input", { type: "checkbox" });
  return createElement("label", { className: "check" }, checkbox, ` ${formatTrackName(name, trackIndex)}`);
}

subscribe(["shown"], ({ shown }) => {
  if (!shown?.version) return;
  barCount = shown.version.bars;
  const key = JSON.stringify([shown.songId, shown.version.tracks]);
  if (key === trackNamesKey) return;
  trackNamesKey = key;
  trackList.replaceChildren(...shown.version.tracks.map(createTrackCheckbox));
  copySelectionToFields();
});
subscribe(["selection"], copySelectionToFields);
for (const element of [firstBarInput, lastBarInput, trackList]) element.onchange = copyFieldsToSelection;
