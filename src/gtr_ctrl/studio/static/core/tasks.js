// Long tasks. They run side by side, each with its own progress bar and Cancel button.

import { registerCommand } from "./commands.js";
import { createButton, createElement, getElement } from "./dom.js";
import { showNotice } from "./notices.js";

/** @typedef {{signal: AbortSignal, reportProgress: (completed: number, total: number) => void}} TaskContext */

/** @type {Set<() => void>} The function that cancels each running task, oldest first. */
const cancelFunctions = new Set();

/**
 * Resolves to the result of `task`, or to null if it throws after the user has cancelled it.
 * @template Result
 * @param {string} label
 * @param {(context: TaskContext) => Promise<Result>} task
 * @returns {Promise<Result | null>}
 */
export async function runTask(label, task) {
  const controller = new AbortController();
  const progressBar = createElement("progress", { ariaLabel: label });
  const row = createElement("div", { className: "task" }, createElement("p", { role: "status" }, label), progressBar);
  const cancel = () => {
    controller.abort();
    cancelFunctions.delete(cancel);
    row.remove();
    showNotice(`cancelled: ${label}`, { key: "cancelled" });
  };
  row.append(createButton("Cancel", cancel));
  cancelFunctions.add(cancel);
  getElement("tasks").append(row);
  /** @type {TaskContext["reportProgress"]} */
  const reportProgress = (completed, total) => {
    if (total) progressBar.value = completed / total;
  };
  try {
    return await task({ signal: controller.signal, reportProgress });
  } catch (error) {
    if (controller.signal.aborted) return null;
    throw error;
  } finally {
    cancelFunctions.delete(cancel);
    row.remove();
  }
}

registerCommand({
  label: "Cancel the latest task",
  keys: ["Escape"],
  isEnabled: () => cancelFunctions.size > 0,
  run: () => [...cancelFunctions].at(-1)?.(),
});
