// Messages that float over the score. An error, or a notice with an action, stays until it is dismissed.

import { createButton, createElement, formatSentence, getElement } from "./dom.js";

const MIN_DISPLAY_MS = 5000;
const DISPLAY_MS_PER_CHARACTER = 60;

/** @type {Map<string, HTMLElement>} */
const noticesByKey = new Map();

/**
 * @param {string} text
 * @param {{isError?: boolean, key?: string, action?: {label: string, run: () => unknown}}} [options] A notice
 *   replaces the one with the same `key`.
 */
export function showNotice(text, { isError = false, key = text, action } = {}) {
  dismissNotice(key);
  const message = createElement("p", { role: isError ? "alert" : "status" }, formatSentence(text));
  const notice = createElement("div", { className: isError ? "notice error" : "notice" }, message);
  if (action) {
    const runAction = () => {
      notice.remove();
      return action.run();
    };
    notice.append(createButton(action.label, runAction));
  }
  notice.append(createButton("Dismiss", () => notice.remove(), { icon: "close", className: "quiet" }));
  noticesByKey.set(key, notice);
  getElement("notices").append(notice);
  notice.scrollIntoView({ block: "nearest" });
  if (!isError && !action) setTimeout(() => notice.remove(), MIN_DISPLAY_MS + DISPLAY_MS_PER_CHARACTER * text.length);
}

/** @param {string} key */
export function dismissNotice(key) {
  noticesByKey.get(key)?.remove();
  noticesByKey.delete(key);
}

/** @param {unknown} error */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export function showError(error) {
  showNotice(getErrorMessage(error), { isError: true });
}
