// The transport: play, stop, loop, the clock, the metronome and the speed.

import { registerCommand } from "../core/commands.js";
import { createButton, createElement, createIcon, formatBarRange, getElement } from "../core/dom.js";
import { state, subscribe } from "../core/store.js";
import { updateView } from "../core/view_settings.js";
import { isPlaying, player, stopPlayback, togglePlayback } from "./player.js";

const SPEED_PERCENTS = [25, 40, 50, 60, 70, 75, 80, 85, 90, 95, 100, 110, 125, 150, 200];

const toggleLoop = () => updateView({ loop: !state.view.loop });
const toggleMetronome = () => updateView({ metronome: !state.view.metronome });

const playButton = createButton("Play", togglePlayback, { icon: "play", id: "play", className: "primary" });
playButton.append(createIcon("pause")); // an icon that is created later would need the server
const stopButton = createButton("Stop", stopPlayback, { icon: "stop" });
const loopButton = createButton("Loop", toggleLoop, { icon: "loop" });
const metronomeButton = createButton("Metronome", toggleMetronome, { icon: "metronome" });
const clock = createElement("span", { id: "clock", role: "timer" });
const speedSelect = createElement(
  "select",
  { ariaLabel: "Speed", title: "Speed", onchange: () => updateView({ speed: Number(speedSelect.value) / 100 }) },
  ...SPEED_PERCENTS.map((percent) => createElement("option", { value: String(percent) }, `${percent}%`)),
);

/** @type {(seconds: number) => string} */
const formatTime = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function renderStatus() {
  const { seconds, totalSeconds, isWaiting } = player.status;
  const label = isPlaying() ? "Pause" : "Play";
  if (playButton.ariaLabel !== label) playButton.ariaLabel = playButton.title = label;
  const text = `${formatTime(seconds)} / ${isWaiting ? "…" : formatTime(totalSeconds)}`;
  if (clock.textContent !== text) clock.textContent = text;
}

function renderSettings() {
  const { shown, selection, view } = state;
  playButton.disabled = stopButton.disabled = !shown;
  loopButton.ariaPressed = String(!!view.loop);
  metronomeButton.ariaPressed = String(!!view.metronome);
  speedSelect.value = String(Math.round(100 * (view.speed ?? 1)));
  const range = selection ? formatBarRange(selection.first, selection.last) : "the whole song";
  loopButton.title = `Loop ${range}`;
}

/** @param {1 | -1} step */
function changeSpeed(step) {
  const percent = SPEED_PERCENTS[speedSelect.selectedIndex + step];
  if (percent) updateView({ speed: percent / 100 });
}

getElement("transport").append(playButton, stopButton, loopButton, clock, metronomeButton, speedSelect);
renderStatus();
renderSettings();
player.events.addEventListener("statuschange", renderStatus);
subscribe(["shown", "selection", "view"], renderSettings);

for (const command of [
  { label: "Play or pause", keys: ["Space"], run: togglePlayback },
  { label: "Stop", keys: ["Shift+Space"], run: stopPlayback },
  { label: "Loop the selected bars, or the song", keys: ["F9"], run: toggleLoop },
  { label: "Slower", keys: ["Alt+ArrowDown"], run: () => changeSpeed(-1) },
  { label: "Faster", keys: ["Alt+ArrowUp"], run: () => changeSpeed(1) },
]) {
  registerCommand({ ...command, group: "Playback", isEnabled: () => !!state.shown });
}
