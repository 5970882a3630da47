// The objects of the library API (docs/studio-api.md) and of the page's store. Bar and track numbers are 1-based.

interface Choices {
  genres: string[];
  subgenres: Record<string, string[]>;
  tunings: string[];
  /** The languages of each charset. */
  encodings: Record<string, string>;
  download_formats: Record<string, string>;
  limits: Record<string, number>;
}

interface Version {
  id: number;
  title: string;
  bars: number;
  tempo: number;
  tracks: string[];
  remarks: string[];
}

interface Take {
  version: Version;
  seed: string | null;
  genre: string | null;
  key: string | null;
  bars: [number, number];
  bar_ranges: [number, number][];
  tracks: number[];
  remarks: string[];
  preview: string;
  command: string | null;
}

interface Batch {
  id: number;
  action: string;
  options: Record<string, unknown>;
  /** Null for the takes of a new song. */
  original: Version | null;
  takes: Take[];
  selected: number;
  created: string;
}

interface SongSummary {
  id: string;
  name: string;
  starred: boolean;
  trashed: boolean;
  created: string;
  updated: string;
  step: number;
  version: Version;
  batch_count: number;
}

interface Song extends SongSummary {
  batch: Batch | null;
  can_undo: boolean;
  can_redo: boolean;
  source: { name: string; has_encoding_choice: boolean } | null;
  view: ViewSettings;
  notice: string | null;
}

interface HistoryStep {
  id: number;
  parent: number | null;
  label: string;
  version: number;
  batch: number | null;
  created: string;
}

/** A range of bars in some tracks. Empty `tracks` means all tracks. */
interface Region {
  first: number;
  last: number;
  tracks: number[];
}

/** The music that is drawn and played. */
interface Shown {
  /** While a new song is streamed, and has no ID yet, this is the stream's. */
  songId: string;
  /** Null while bars are streamed. */
  version: Version | null;
  /** Returns the music as a .gp file. It is fetched once, unless the request fails. */
  loadBytes(): Promise<Uint8Array>;
  generated: Region[];
  /** The difference from the music that was shown before, if the server sent it. */
  // biome-ignore lint/suspicious/noExplicitAny: only the score view interprets a patch
  patch: any;
  /** Set on each streamed prefix, and on the finished take that follows them. */
  stream: { id: string } | null;
  autoplay: boolean;
}

/** The values of the request form's controls, by name. */
type FormValues = Record<string, string | boolean>;

/** Settings that are stored with each song. Modules add their own keys by interface merging. */
interface ViewSettings {
  selection?: Region | null;
  action?: string;
  genre?: string;
  forms?: Record<string, FormValues>;
  hiddenTracks?: number[];
  notation?: boolean;
}

interface State {
  choices: Choices;
  screen: "loading" | "library" | "song";
  pane: "score" | "arrangement" | "tracks";
  song: Song | null;
  /** Whether the original is shown instead of the selected take. */
  isComparing: boolean;
  shown: Shown | null;
  selection: Region | null;
  cursor: { track: number; bar: number; beat: number; string: number; voice: number; tick: number } | null;
  view: ViewSettings;
}
