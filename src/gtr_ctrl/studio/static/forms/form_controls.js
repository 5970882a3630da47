// Reading, validating and marking the controls of any form.

import { ApiError } from "../core/api_client.js";
import { createElement, formatSentence, getElement } from "../core/dom.js";
import { getErrorMessage } from "../core/notices.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/** @type {(container: ParentNode) => Control[]} */
export const getNamedControls = (container) => [
  .../** @type {NodeListOf<Control>} */ (container.querySelectorAll("[name]:not([type=radio])")),
];

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "checkbox"}}
 */
export const isCheckbox = (control) => control.type === "checkbox";

/** @param {Control} control */
export const getValue = (control) => (isCheckbox(control) ? control.checked : control.value);

/** @param {Control} control */
export const isActive = (control) => !control.disabled && !control.closest("[hidden]");

/** @param {Control} control */
export const getLabel = (control) =>
  [...(control.labels?.[0]?.childNodes ?? [])]
    .filter((node) => node instanceof Text)
    .map((node) => node.data.trim())
    .join("");

/** @param {Control} control */
function describeInvalidValue(control) {
  const { badInput, stepMismatch, rangeUnderflow, rangeOverflow } = control.validity;
  if (control.required && !control.value.trim()) return "cannot be empty";
  if (badInput) return "must be a number";
  if (stepMismatch) return `must be a whole number, not ${control.value}`;
  if (rangeUnderflow) return `must be at least ${control.getAttribute("min")}`;
  if (rangeOverflow) return `must be at most ${control.getAttribute("max")}`;
  return null;
}

/**
 * Returns the values of the active controls that are not empty, or throws an ApiError that names an invalid one.
 * @param {HTMLFormElement} form
 */
export function readValidValues(form) {
  /** @type {FormValues} */
  const values = {};
  for (const control of getNamedControls(form).filter(isActive)) {
    const problem = describeInvalidValue(control);
    if (problem) throw new ApiError(`${getLabel(control)} ${problem}`, { field: control.name });
    const value =
      control instanceof HTMLTextAreaElement || isCheckbox(control) ? getValue(control) : control.value.trim();
    if (value) values[control.name] = value;
  }
  return values;
}

/** @param {HTMLFormElement} form */
export function clearFormError(form) {
  form.querySelector(".form-error")?.remove();
  for (const control of form.elements) control.ariaInvalid = null;
}

/**
 * Shows `error` above the submit button, and marks the controls whose name or `data-field` is the error's `field`.
 * @param {HTMLFormElement} form
 * @param {unknown} error
 */
export function showFormError(form, error) {
  clearFormError(form);
  const message = createElement(
    "p",
    { className: "form-error", role: "alert" },
    formatSentence(getErrorMessage(error)),
  );
  form.querySelector("button.primary")?.before(message);
  const field = error instanceof ApiError ? error.field : null;
  for (const control of field ? form.querySelectorAll(`[name="${field}"], [data-field="${field}"]`) : []) {
    if (control.closest("[hidden]")) continue;
    control.ariaInvalid = "true";
    control.closest("details")?.setAttribute("open", "");
    control.scrollIntoView({ block: "nearest" });
  }
  message.scrollIntoView({ block: "nearest" });
}

/**
 * Makes the form in a dialog call `submit`. The dialog closes if that succeeds, and otherwise shows the error.
 * @param {string} dialogId
 * @param {(values: FormValues) => Promise<unknown>} submit
 */
export function bindDialogForm(dialogId, submit) {
  const dialog = getElement(dialogId, HTMLDialogElement);
  const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    clearFormError(form);
    try {
      await submit(readValidValues(form));
      dialog.close();
      form.reset();
    } catch (error) {
      showFormError(form, error);
    } finally {
      form.ariaBusy = null;
    }
  };
  return { dialog, form };
}
