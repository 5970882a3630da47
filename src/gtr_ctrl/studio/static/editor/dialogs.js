// Edits that need typed values.

import { createButton, createElement, formatSentence } from "../core/dom.js";
import { waitUntilIdle } from "../core/song_session.js";
import { state } from "../core/store.js";
import { requestEdit } from "./session.js";

/** @typedef {{name: string, label: string, value: string | number, options?: string[][], type?: string}} Field */
/** @typedef {{title: string, fields: Field[], buildCommand: (values: Record<string, string>) => EditCommand}} Form */

/** @param {Field} field */
function createField({ name, label, value, options, type = "text" }) {
  const control = options
    ? createElement("select", { name }, ...options.map(([value, text]) => createElement("option", { value }, text)))
    : createElement("input", { name, type, step: "any", required: type === "number", autocomplete: "off" });
  control.value = String(value);
  return createElement("label", { className: "field" }, label, control);
}

/** @param {(editor: EditorState) => Form} buildForm Called once the queued keystrokes have been applied. */
async function showDialog(buildForm) {
  const form = createElement("form");
  const dialog = createElement("dialog", { className: "editor-dialog", onclose: () => dialog.remove() }, form);
  // The dialog opens at once, so that the next keystrokes do not reach the score.
  document.body.appendChild(dialog).showModal();
  await waitUntilIdle();
  if (!state.editor) return dialog.close();
  const { title, fields, buildCommand } = buildForm(state.editor);
  const errorElement = createElement("p", { role: "alert" });
  const buttons = [
    createButton("Cancel", () => dialog.close()),
    createButton("Apply", null, { type: "submit", className: "primary" }),
  ];
  dialog.ariaLabel = title;
  form.append(
    createElement("h2", {}, title),
    ...fields.map(createField),
    errorElement,
    createElement("footer", {}, ...buttons),
  );
  /** @type {HTMLElement} */ (form.elements[0]).focus();
  if (form.elements[0] instanceof HTMLInputElement) form.elements[0].select();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
    buttons[1].disabled = true;
    const [error] = await requestEdit(buildCommand(values));
    buttons[1].disabled = false;
    if (error) errorElement.textContent = formatSentence(error);
    else dialog.close();
  };
}

export const showBarDialog = () =>
  showDialog(({ cursor, status }) => ({
    title: `Bar ${cursor.bar}`,
    fields: [
      { name: "marker", label: "Section", value: status.marker },
      { name: "tempo", label: "Tempo", value: status.tempo, type: "number" },
      { name: "time", label: "Time signature", value: status.time },
      ...(status.repeat_plays
        ? [{ name: "plays", label: "Times played", value: status.repeat_plays, type: "number" }]
        : []),
    ],
    buildCommand: ({ marker, tempo, time, plays }) => ({
      type: "set_bar_properties",
      marker,
      tempo: Number(tempo) === status.tempo ? null : Number(tempo),
      time: time === status.time ? null : time,
      repeat_plays: plays ? Math.round(Number(plays)) : null,
    }),
  }));

const BEND_AMOUNTS = [
  ["0", "None"],
  ["0.5", "¼"],
  ["1", "½"],
  ["2", "Full"],
  ["3", "1½"],
  ["4", "2"],
];
const BEND_SHAPES = [
  ["bend", "Bend"],
  ["release", "Bend and release"],
  ["rebend", "Bend, release and bend"],
  ["prebend", "Pre-bend"],
  ["prebend_release", "Pre-bend and release"],
];

export const showBendDialog = () =>
  showDialog(() => ({
    title: "Bend",
    fields: [
      { name: "semitones", label: "Tones", value: 2, options: BEND_AMOUNTS },
      { name: "shape", label: "Shape", value: "bend", options: BEND_SHAPES },
    ],
    buildCommand: ({ semitones, shape }) => ({ type: "set_bend", semitones: Number(semitones), shape }),
  }));

export const showChordDialog = () =>
  showDialog(({ status }) => ({
    title: "Chord name",
    fields: [{ name: "name", label: "Name", value: status.chord }],
    buildCommand: ({ name }) => ({ type: "set_chord_name", name }),
  }));

const INSTRUMENTS = [
  ["distorted", "Distorted guitar"],
  ["clean", "Clean guitar"],
  ["acoustic", "Acoustic guitar"],
  ["bass", "Bass"],
  ["drums", "Drums"],
  ["piano", "Piano"],
  ["vocals", "Vocals"],
  ["pads", "Strings"],
];

export const showAddTrackDialog = () =>
  showDialog(() => ({
    title: "Add an empty track",
    fields: [{ name: "instrument", label: "Instrument", value: "clean", options: INSTRUMENTS }],
    buildCommand: ({ instrument }) => ({ type: "add_track", instrument }),
  }));

export const showRenameTrackDialog = () =>
  showDialog(({ status }) => ({
    title: "Rename the track",
    fields: [{ name: "name", label: "Name", value: status.track_name }],
    buildCommand: ({ name }) => ({ type: "rename_track", name }),
  }));
