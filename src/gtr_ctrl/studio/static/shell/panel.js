// The panel that holds the request form: a sidebar on a laptop, and a modal sheet on a phone.

import { getElement, isPhoneLayout, phoneLayoutQuery } from "../core/dom.js";

const panel = getElement("panel");
const openButton = getElement("open-panel");
const toggleButton = getElement("toggle-panel");

/** @param {boolean} isOpen */
export function setSheetOpen(isOpen) {
  const hadFocus = panel.contains(document.activeElement);
  panel.classList.toggle("open", isOpen);
  openButton.ariaExpanded = String(isOpen);
  for (const element of document.querySelectorAll("body > :is(header, main, footer)")) {
    element.toggleAttribute("inert", isOpen);
  }
  if (isOpen) getElement("close-panel").focus();
  else if (isPhoneLayout() && hadFocus) openButton.focus();
}

/** @param {boolean} isVisible */
function setSidebarVisible(isVisible) {
  document.body.classList.toggle("sidebar-hidden", !isVisible);
  toggleButton.ariaExpanded = String(isVisible);
}

export const revealPanel = () => (isPhoneLayout() ? setSheetOpen(true) : setSidebarVisible(true));

openButton.onclick = revealPanel;
toggleButton.onclick = () => setSidebarVisible(toggleButton.ariaExpanded !== "true");
getElement("close-panel").onclick = () => setSheetOpen(false);
phoneLayoutQuery.addEventListener("change", () => setSheetOpen(false));
panel.addEventListener("click", ({ target }) => target === panel && setSheetOpen(false)); // the backdrop
panel.onkeydown = (event) => {
  if (event.key !== "Escape" || !isPhoneLayout() || panel.querySelector(":popover-open")) return;
  event.preventDefault();
  setSheetOpen(false);
};
