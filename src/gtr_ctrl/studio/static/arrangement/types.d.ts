// The JSON of `describe_arrangement` (docs/arrangement.md), and what the page stores about cells.

interface ArrangementSection {
  name: string | null;
  first_bar: number;
  last_bar: number;
  chords: string;
}

interface ArrangementTrack {
  name: string;
  instrument: string;
  colour: [number, number, number];
  controls: Record<string, string[]>;
  onset_counts: number[];
}

interface Arrangement {
  sections: ArrangementSection[];
  tracks: ArrangementTrack[];
}

interface CellSettings {
  isLocked?: boolean;
  chords?: string;
  /** One name for each kind of `ArrangementTrack.controls`. */
  controls?: Record<string, string>;
}

/** A marked section is identified by `sectionKey`, which survives inserted bars, and any other by its bars. */
interface StoredCell extends CellSettings {
  track: number;
  sectionKey: string | null;
  first: number;
  last: number;
}

/** 0-based indices into the arrangement's sections and tracks. */
interface CellIndex {
  column: number;
  row: number;
}

interface ViewSettings {
  arrangement?: StoredCell[];
}
