// Behaviour that all `.menu` popovers share: arrow keys move between their buttons, and a choice closes the menu.

import { createButton, createElement } from "./dom.js";

/**
 * @param {string} label
 * @param {() => unknown} run
 * @param {{detail?: string, className?: string}} [options]
 */
export function createMenuItem(label, run, { detail, className = "" } = {}) {
  const item = createButton(label, null, { className });
  if (detail) item.append(" ", createElement("small", {}, detail));
  item.onclick = () => {
    /** @type {HTMLElement | null} */ (item.closest("[popover]"))?.hidePopover();
    return run();
  };
  return item;
}

/**
 * Returns a menu that `button` opens. The caller must add it to the document.
 * @param {HTMLButtonElement} button
 * @param {() => HTMLElement[]} createItems Called whenever the menu opens.
 * @param {HTMLElement} [menu]
 */
export function attachMenu(button, createItems, menu = createElement("div", { className: "menu", popover: "auto" })) {
  button.popoverTargetElement = menu;
  menu.onbeforetoggle = ({ newState }) => newState === "open" && menu.replaceChildren(...createItems());
  return menu;
}

/** @param {KeyboardEvent} event */
function moveMenuFocus(event) {
  const { target, key } = event;
  if (!(target instanceof HTMLButtonElement) || (key !== "ArrowDown" && key !== "ArrowUp")) return;
  const menu = target.popoverTargetElement ?? target.closest(".menu");
  if (!(menu instanceof HTMLElement) || !menu.matches(".menu")) return;
  event.preventDefault();
  if (!menu.matches(":popover-open")) target.click();
  const items = [...menu.querySelectorAll("button")].filter((item) => !item.disabled && item.checkVisibility());
  const index = items.indexOf(target);
  items.at(key === "ArrowDown" ? (index + 1) % items.length : Math.max(index, 0) - 1)?.focus();
}

document.addEventListener("keydown", moveMenuFocus);
