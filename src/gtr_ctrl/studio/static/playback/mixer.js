// The mixer: for each part, whether it is drawn, muted or soloed.

import { createButton, createElement, formatTrackName, getElement } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { updateView } from "../core/view_settings.js";
import { includesPart, listSilentParts, player } from "./player.js";

/** @type {(() => void)[]} Each shows the current settings in one channel. */
let channelRenderers = [];

/** @type {(trackNumbers: number[], part: Part) => number[]} */
function togglePart(trackNumbers, part) {
  if (!includesPart(part, trackNumbers)) return [...trackNumbers, ...part.trackNumbers];
  return trackNumbers.filter((number) => !part.trackNumbers.includes(number));
}

const listAllTracks = () => player.parts.flatMap((part) => part.trackNumbers);

/** Returns the tracks that are drawn alone, or none if all are drawn. */
function listIsolatedTracks() {
  const visibleTracks = listAllTracks().filter((number) => !state.view.hiddenTracks?.includes(number));
  return visibleTracks.length < listAllTracks().length ? visibleTracks : [];
}

/** @param {Part} part */
function toggleIsolation(part) {
  const isolatedTracks = togglePart(listIsolatedTracks(), part);
  const hiddenTracks = listAllTracks().filter((number) => !isolatedTracks.includes(number));
  updateView({ hiddenTracks: isolatedTracks.length ? hiddenTracks : [] });
}

/** @param {Part} part */
function createChannel(part) {
  const name = formatTrackName(part.name, part.trackNumbers[0] - 1);
  const nameButton = createButton("", () => toggleIsolation(part), {
    className: "channel-name",
    ariaLabel: `Show only ${name}`,
    title: `Show only ${name}`,
  });
  nameButton.append(createElement("span", {}, name), createElement("small", {}, part.tuning));
  /** @type {(label: string, key: "mutedTracks" | "soloTracks") => HTMLButtonElement} */
  const createToggle = (label, key) =>
    createButton(label[0], () => updateView({ [key]: togglePart(state.view[key] ?? [], part) }), {
      className: "icon",
      ariaLabel: `${label} ${name}`,
      title: `${label} ${name}`,
    });
  const muteButton = createToggle("Mute", "mutedTracks");
  const soloButton = createToggle("Solo", "soloTracks");
  const channel = createElement("div", { className: "channel" }, nameButton, muteButton, soloButton);
  channel.style.setProperty("--track-colour", part.colour);
  channelRenderers.push(() => {
    nameButton.ariaPressed = String(includesPart(part, listIsolatedTracks()));
    muteButton.ariaPressed = String(includesPart(part, state.view.mutedTracks));
    soloButton.ariaPressed = String(includesPart(part, state.view.soloTracks));
    channel.classList.toggle("silent", listSilentParts().includes(part));
  });
  return channel;
}

function renderChannels() {
  for (const renderChannel of channelRenderers) renderChannel();
}

player.events.addEventListener("partschange", () => {
  channelRenderers = [];
  getElement("mixer").replaceChildren(...player.parts.map(createChannel));
  renderChannels();
});
subscribe(["view"], renderChannels);
