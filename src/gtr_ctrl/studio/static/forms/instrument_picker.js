// A list of instruments, which a form reads from a hidden input as comma-separated names.

import { createButton, createElement, createIcon } from "../core/dom.js";
import { attachMenu, createMenuItem } from "../core/menus.js";

/** @type {Record<string, string>} */
const INSTRUMENT_LABELS = {
  lead: "Lead guitar",
  rhythm: "Rhythm guitar",
  distorted: "Distorted guitar",
  "distorted:rhythm": "Distorted rhythm",
  "distorted:lead": "Distorted lead",
  clean: "Clean guitar",
  "clean:rhythm": "Clean rhythm",
  "clean:lead": "Clean lead",
  bass: "Bass",
  drums: "Drums",
  piano: "Piano",
  leads: "Other melody",
  pads: "Strings or pad",
};

export const ACCOMPANIMENT_NAMES = Object.keys(INSTRUMENT_LABELS);
/** Without the roles that take their instrument from an existing song. */
export const BAND_NAMES = ACCOMPANIMENT_NAMES.filter((name) => name !== "lead" && name !== "rhythm");

/**
 * Fills `container`, and returns a function that redraws it after the input's value has been assigned.
 * @param {HTMLElement} container
 * @param {() => string[]} getAvailableNames
 * @param {string} [initialValue]
 */
export function createInstrumentPicker(container, getAvailableNames, initialValue = "") {
  const input = createElement("input", { type: "hidden", name: "instruments", value: initialValue });
  const chips = createElement("span", { className: "instrument-chips" });
  const addButton = createButton("Add an instrument", null, { className: "chip add" });
  addButton.prepend(createIcon("plus"));
  const getNames = () => input.value.split(",").filter(Boolean);

  /** @param {string[]} names */
  function setNames(names) {
    input.value = names.join();
    renderChips();
    addButton.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** @type {(name: string, index: number) => HTMLElement} */
  function createChip(name, index) {
    const label = INSTRUMENT_LABELS[name] ?? name;
    const remove = () => setNames(getNames().toSpliced(index, 1));
    const chip = createButton(label, remove, { className: "chip", ariaLabel: `Remove ${label}` });
    chip.append(createIcon("close"));
    return chip;
  }

  const renderChips = () => chips.replaceChildren(...getNames().map(createChip));
  const menu = attachMenu(addButton, () =>
    getAvailableNames().map((name) => createMenuItem(INSTRUMENT_LABELS[name], () => setNames([...getNames(), name]))),
  );
  container.append(createElement("div", { className: "instrument-picker" }, input, chips, addButton, menu));
  renderChips();
  return renderChips;
}
