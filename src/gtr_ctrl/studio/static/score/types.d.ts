// The score view's geometry. Coordinates are pixels from the top left corner of a row's `canvas` element.

interface ViewSettings {
  zoom?: number;
}

/** Consecutive bars of a parsed file: the whole song, or the excerpt of a patch. */
interface Block {
  score: alphaTab.model.Score;
  /** The song's number for the first bar of `score`. */
  scoreStartBar: number;
  firstBar: number;
  lastBar: number;
  /** For each bar from `firstBar`, a number that changes whenever the bar's drawing may change. */
  barRevisions: number[];
}

interface ScorePatch {
  bar_count: number;
  /** The bars whose drawing may differ. */
  changed_bars: number[];
  /** Whether syllables may have moved to other notes, which only the whole file shows. */
  shifts_lyrics: boolean;
  /** `parts` has the index in the song of each alphaTab track in `file`, or is null if `file` replaces the block. */
  blocks: { index: number; first_bar: number; parts: number[] | null; file: string }[];
}

interface LayoutOptions {
  width: number;
  scale: number;
  hiddenTracks: number[];
  showsNotation: boolean;
}

interface DrawnBeat {
  x: number;
  /** From the start of the bar, at 960 per quarter note. */
  tick: number;
  strings: number[];
}

/** One bar of one track. If it has both notation and tablature, `top` to `bottom` spans both. */
interface DrawnCell {
  bar: number;
  track: number;
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** The top line of the lowest staff, which is the tablature if there is one. */
  staffTop: number;
  /** 0 if there is no tablature. */
  stringCount: number;
  /** The beats of each voice, without grace notes. */
  voices: DrawnBeat[][];
  barTicks: number;
  hasWrongLength: boolean;
}

/** The markup of each SVG element of a row. The staff lines are painted first. */
interface RowMarkup {
  staffLines: string[];
  symbols: string[];
}

interface RowElements {
  element: HTMLElement;
  header: HTMLElement;
  canvas: HTMLElement;
  overlay: HTMLElement;
  svg: SVGSVGElement;
  labels: HTMLElement;
}

/** One system of staves. */
interface DrawnRow extends RowElements {
  firstBar: number;
  lastBar: number;
  cells: DrawnCell[];
  /** Rows with equal keys have equal drawings. */
  cacheKey: string;
}

interface ScoreHit {
  cell: DrawnCell;
  x: number;
  y: number;
}
