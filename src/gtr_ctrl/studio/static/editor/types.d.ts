// The JSON of gtr_ctrl.editor.commands.

type EditCommand = { type: string } & Record<string, unknown>;

interface EditorPosition {
  track: number;
  bar: number;
  beat: number;
  /** On a drum track, a General MIDI number. */
  string: number;
  voice: number;
}

interface DrumInfo {
  number: number;
  name: string;
  /** In lines and spaces below the top line of the staff. */
  step: number;
}

/** What is at the cursor. */
interface EditorStatus {
  track_name: string;
  drum: DrumInfo | null;
  kit: (DrumInfo & { is_played: boolean })[];
  fret: number | null;
  tie: boolean;
  techniques: string[];
  is_rest: boolean;
  chord: string;
  tick: number;
  value: number;
  dots: number;
  tuplet: number;
  filled_beats: number;
  time: string;
  tempo: number;
  marker: string;
  repeat_open: boolean;
  repeat_plays: number;
}

interface EditorState {
  cursor: EditorPosition;
  status: EditorStatus;
  errors: string[];
  clipboard: string | null;
  /** Set by the page: false if only the status was refreshed. */
  isUserInput: boolean;
}

/** Something that a key, a button or a menu item does. */
interface EditorAction {
  label: string;
  /** The face of its button, if not `label`. */
  symbol?: string;
  /** As in `registerCommand`. */
  keys?: string[];
  run(): unknown;
  isPressed?(status: EditorStatus): boolean;
}

interface State {
  editor?: EditorState | null;
}
