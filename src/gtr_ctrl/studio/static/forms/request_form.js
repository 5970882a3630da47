// The form that requests takes: New, Continue, Add and Rewrite.

import { ApiError } from "../core/api_client.js";
import { registerCommand } from "../core/commands.js";
import { createButton, getElement } from "../core/dom.js";
import { showError } from "../core/notices.js";
import { getSelectedTake } from "../core/shown_music.js";
import { state, subscribe } from "../core/store.js";
import { updateView } from "../core/view_settings.js";
import { revealPanel, setSheetOpen } from "../shell/panel.js";
import { getStartingVersion, requestTakes } from "../takes/jobs.js";
import {
  clearFormError,
  getLabel,
  getNamedControls,
  getValue,
  isActive,
  isCheckbox,
  readValidValues,
  showFormError,
} from "./form_controls.js";
import { loadFormValues, saveFormValues } from "./form_storage.js";
import { ACCOMPANIMENT_NAMES, BAND_NAMES, createInstrumentPicker } from "./instrument_picker.js";
import { readRegion } from "./rewrite_fields.js";

/** @type {Record<string, string>} */
const SUBMIT_LABELS = {
  generate: "Make music",
  continue: "Continue the song",
  "add-track": "Add to the song",
  rewrite: "Rewrite these bars",
};

const form = getElement("request-form", HTMLFormElement);
const actionRadios = /** @type {RadioNodeList} */ (form.elements.namedItem("action"));
const genreSelect = /** @type {HTMLSelectElement} */ (form.elements.namedItem("genre"));
const getAction = () => actionRadios.value;
/** @param {string} name */
const getInput = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
const renderInstruments = createInstrumentPicker(getElement("request-instruments"), () =>
  getAction() === "generate" ? BAND_NAMES : ACCOMPANIMENT_NAMES,
);

/** @type {() => FormValues} */
const readValues = () => Object.fromEntries(getNamedControls(form).map((control) => [control.name, getValue(control)]));
const initialValues = readValues();
/** @type {() => FormValues} */
const getDefaultValues = () => ({ ...initialValues, instruments: getAction() === "add-track" ? "bass" : "" });

/** @param {FormValues} values */
function writeValues(values) {
  const completeValues = { ...getDefaultValues(), ...values };
  for (const control of getNamedControls(form)) {
    if (isCheckbox(control)) control.checked = completeValues[control.name] === true;
    else control.value = String(completeValues[control.name]);
  }
  if (genreSelect.selectedIndex < 0) genreSelect.value = ""; // the stored genre may be another model's
  clearFormError(form);
  renderInstruments();
  renderDerivedState();
}

/** @param {string} action */
function selectAction(action) {
  actionRadios.value = action;
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[data-for]"))) {
    element.hidden = !element.dataset.for?.split(" ").includes(action);
  }
  getElement("submit-button").textContent = SUBMIT_LABELS[action];
  const placeholder = action === "generate" ? "any" : "the song's own";
  genreSelect.options[0].textContent = getInput("tempo").placeholder = placeholder;
  writeValues(loadFormValues(action) ?? {});
  renderStartingPoint();
}

/** Lists the settings of each collapsed group in its summary, so that none applies unseen. */
function renderDerivedState() {
  getInput("bars").disabled = getInput("form").value.trim() !== "";
  for (const details of form.querySelectorAll("details")) {
    const settings = getNamedControls(details)
      .filter((control) => isActive(control) && getValue(control))
      .map((control) => (isCheckbox(control) ? getLabel(control) : `${getLabel(control)} ${control.value}`));
    details.querySelector("output")?.replaceChildren(settings.join(" · "));
  }
  const isDefault = JSON.stringify(readValues()) === JSON.stringify(getDefaultValues());
  getElement("reset-form", HTMLButtonElement).disabled = isDefault;
}

function renderStartingPoint() {
  const { song } = state;
  const hint = getElement("starting-point");
  hint.hidden = !song?.batch || getAction() === "generate";
  if (!song?.batch) return;
  hint.textContent =
    getStartingVersion(song, getAction()) === song.batch.original
      ? "Starts from the original. Keep a take to build on it."
      : `Builds on take ${song.batch.selected + 1}.`;
}

function buildOptions() {
  /** @type {Record<string, unknown>} */
  const options = readValidValues(form);
  const action = getAction();
  if (action === "rewrite") {
    const { first, last, tracks } = readRegion();
    options.bars = `${first}-${last}`;
    if (tracks.length) options.tracks = tracks;
  }
  if (action === "add-track" && !options.instruments) {
    throw new ApiError("choose an instrument to add", { field: "instruments" });
  }
  if (action !== "generate") options.genre ??= state.view.genre;
  return options;
}

async function submitForm() {
  const action = getAction();
  const songId = state.song?.id;
  clearFormError(form);
  try {
    const options = buildOptions();
    setSheetOpen(false);
    await requestTakes(action, options);
  } catch (error) {
    if (action !== getAction() || songId !== state.song?.id) return showError(error);
    revealPanel();
    showFormError(form, error);
  }
}

function saveValues() {
  saveFormValues(getAction(), readValues());
  renderDerivedState();
}

/** @param {string} genre */
function generateGenre(genre) {
  selectAction("generate");
  genreSelect.value = genre;
  saveValues();
  return submitForm();
}

subscribe(["choices"], ({ choices: { genres, subgenres, tunings, limits } }) => {
  /** @type {(genre: string) => HTMLOptionElement[]} */
  const createOptions = (genre) => [
    new Option(genre),
    ...subgenres[genre].map((name) => new Option(`\u2003${name}`, name)),
  ];
  genreSelect.replaceChildren(new Option("", ""), ...genres.flatMap(createOptions));
  getElement("tunings").replaceChildren(...tunings.map((tuning) => new Option(tuning)));
  getInput("bars").max = String(limits.bars);
  getInput("takes").max = String(limits.takes);
  const genreButtons = (genres.length ? genres : [""]).map((genre) =>
    createButton(genre || "anything", () => generateGenre(genre)),
  );
  getElement("genres").replaceChildren(...genreButtons);
});

subscribe(["screen", "song", "isComparing"], ({ screen, song, view }, previous) => {
  if (song?.id !== previous.song?.id || screen !== previous.screen) {
    for (const radio of actionRadios) radio.disabled = !song && radio.value !== "generate";
    const isNewSong = song?.batch?.action === "generate";
    selectAction(song ? (view.action ?? (isNewSong ? "generate" : "continue")) : "generate");
  }
  // A generated song's genre is known, so later actions need not estimate it.
  const genre = song?.batch?.action === "generate" && getSelectedTake(song)?.genre;
  if (genre && genre !== view.genre) updateView({ genre });
  renderStartingPoint();
});

form.oninput = ({ target }) => {
  if (!(target instanceof Element) || !target.hasAttribute("name")) return;
  if (target.getAttribute("name") !== "action") return saveValues();
  updateView({ action: getAction() });
  selectAction(getAction());
};
form.onsubmit = (event) => {
  event.preventDefault();
  submitForm();
};
getElement("reset-form").onclick = () => {
  writeValues({});
  saveValues();
};
addEventListener("storage", () => getAction() === "generate" && writeValues(loadFormValues("generate") ?? {}));
registerCommand({ label: "Make takes", group: "Takes", keys: ["Mod+Enter"], worksInInputs: true, run: submitForm });
