// Descriptions of a batch of takes.

import { formatBarRange, formatCount, formatTrackName } from "../core/dom.js";

/** @type {Record<string, string>} */
const ACTION_LABELS = {
  continue: "Continued",
  "add-track": "Added",
  rewrite: "Rewrote",
  regenerate: "Regenerated",
  vary: "Varied",
  simplify: "Simplified",
  harmonize: "Harmonised",
  transpose: "Transposed",
};

/** @param {Batch} batch */
export function describeBatch({ action, original, takes, selected }) {
  const { bars, bar_ranges: ranges, tracks, version, genre } = takes[selected];
  if (!original) return ["New song", genre].filter(Boolean).join(", ");
  const names = tracks.map((number) => formatTrackName(version.tracks[number - 1] ?? "", number - 1));
  const trackText = names.length > 2 ? formatCount(names.length, "track") : names.join(" and ");
  const barText = ranges.length > 1 ? `parts of ${formatBarRange(...bars)}` : formatBarRange(...bars);
  return `${ACTION_LABELS[action] ?? "Changed"} ${barText} · ${trackText}`;
}
