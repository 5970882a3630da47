// The list of keyboard shortcuts.

import { keyDescriptions, registerCommand } from "../core/commands.js";
import { createElement, getElement } from "../core/dom.js";

function openHelp() {
  const sections = [...keyDescriptions].map(([group, rows]) => {
    const entries = rows.flatMap(([keys, description]) => [
      createElement("dt", {}, ...keys.split(", ").map((key) => createElement("kbd", {}, key))),
      createElement("dd", {}, description),
    ]);
    return createElement("section", {}, createElement("h3", {}, group), createElement("dl", {}, ...entries));
  });
  getElement("key-list").replaceChildren(...sections);
  getElement("help-dialog", HTMLDialogElement).showModal();
}

getElement("open-help").onclick = openHelp;
registerCommand({ label: "Show this list", keys: ["?"], run: openHelp });
