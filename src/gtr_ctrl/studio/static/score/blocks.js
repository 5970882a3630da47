// A song as blocks of bars. Each block is laid out on its own, so that an edit redraws only the blocks that it changed.

export const BLOCK_BAR_COUNT = 4; // as in score_patch.py

const { model } = alphaTab;

let lastRevision = 0;

/** @type {(bar: number) => number} */
export const getBlockIndex = (bar) => Math.floor((bar - 1) / BLOCK_BAR_COUNT);

/** @param {Uint8Array} bytes A .gp file. */
export function parseScore(bytes) {
  const score = alphaTab.importer.ScoreLoader.loadScoreFromBytes(bytes);
  // The display options of the file would hide bars or staves that the user must be able to click.
  score.stylesheet = new model.RenderStylesheet();
  score.stylesheet.bracketExtendMode = model.BracketExtendMode.NoBrackets;
  for (const track of score.tracks) track.lineBreaks = undefined;
  for (const staff of listStaves(score)) {
    if (staff.isPercussion) for (const bar of staff.bars) bar.keySignature = model.KeySignature.C;
    for (const bar of staff.bars) bar.voices.forEach(clearOuterRestEffects);
  }
  return score;
}

/**
 * alphaTab continues "let ring" and "P.M." over any number of rests, which would make a bar depend on distant ones.
 * @param {alphaTab.model.Voice} voice Its rests before the first note and after the last lose both.
 */
function clearOuterRestEffects({ beats }) {
  const [first, last] = [beats.findIndex((beat) => !beat.isRest), beats.findLastIndex((beat) => !beat.isRest)];
  for (const [index, beat] of beats.entries()) {
    if (index < first || index > last) beat.isLetRing = beat.isPalmMute = false;
  }
}

/**
 * As in the API, the two staves of a keyboard are two tracks.
 * @param {alphaTab.model.Score} score
 */
export const listStaves = (score) => score.tracks.flatMap((track) => track.staves);

/** @type {(score: alphaTab.model.Score, scoreStartBar: number, index: number, barCount: number) => Block} */
function createBlock(score, scoreStartBar, index, barCount) {
  const firstBar = index * BLOCK_BAR_COUNT + 1;
  const lastBar = Math.min(firstBar + BLOCK_BAR_COUNT - 1, barCount);
  return { score, scoreStartBar, firstBar, lastBar, barRevisions: Array(BLOCK_BAR_COUNT).fill(++lastRevision) };
}

/** @param {alphaTab.model.Score} score */
export function splitIntoBlocks(score) {
  const barCount = score.masterBars.length;
  return Array.from({ length: getBlockIndex(barCount) + 1 }, (_, index) => createBlock(score, 1, index, barCount));
}

/**
 * Returns a copy of `block.score` with some tracks replaced. It shares the other tracks and the master bars.
 * @param {Block} block
 * @param {alphaTab.model.Score} excerpt It is modified. Its first bar is the song's bar `excerptStartBar`.
 * @param {number} excerptStartBar
 * @param {number[]} trackIndices The index in the song of each track of `excerpt`.
 */
function replaceTracks(block, excerpt, excerptStartBar, trackIndices) {
  const barOffset = excerptStartBar - block.scoreStartBar;
  const tracks = [...block.score.tracks];
  for (const track of excerpt.tracks) {
    const oldTrack = tracks[trackIndices[track.index]];
    for (const staff of track.staves) moveBars(staff, oldTrack.staves[staff.index], barOffset);
    Object.assign(track, { index: oldTrack.index, score: oldTrack.score });
    tracks[track.index] = track;
  }
  return Object.assign(new model.Score(), block.score, { tracks });
}

/**
 * Gives the bars of `staff` the indices, IDs and master bars of their counterparts in `oldStaff`.
 * @type {(staff: alphaTab.model.Staff, oldStaff: alphaTab.model.Staff, barOffset: number) => void}
 */
function moveBars(staff, oldStaff, barOffset) {
  const { bars } = staff;
  staff.bars = [...oldStaff.bars];
  for (const bar of bars) {
    const index = bar.index + barOffset;
    // The other end of a tie can be outside an earlier excerpt. Such a bar is not drawn.
    const oldBar = oldStaff.bars[index];
    Object.defineProperty(bar, "masterBar", { value: (oldBar ?? bar).masterBar });
    Object.assign(bar, { index, id: oldBar?.id ?? -1 }); // each file's IDs start at 0, and the renderer needs unique ones
    if (oldBar) staff.bars[index] = bar;
    // The ID of a group of grace notes is its onset in the score, by which the staves are aligned.
    for (const beat of bar.voices.flatMap((voice) => voice.beats)) beat.graceGroup?.finish();
  }
}

/** @type {(block: Block, staff: alphaTab.model.Staff) => alphaTab.model.Beat[]} Those that can have a syllable. */
function listLyricBeats({ firstBar, lastBar, scoreStartBar }, staff) {
  const bars = staff.bars.slice(firstBar - scoreStartBar, lastBar - scoreStartBar + 1);
  return bars.flatMap((bar) => bar.voices[0].beats).filter((beat) => !beat.isRest);
}

/** @type {(oldBlock: Block, block: Block) => void} A patch has only the syllables that a .gp file stores on beats. */
function copyLyrics(oldBlock, block) {
  const oldStaves = listStaves(oldBlock.score);
  for (const [staffIndex, staff] of listStaves(block.score).entries()) {
    const beats = listLyricBeats(block, staff);
    if (staff === oldStaves[staffIndex] || beats.some((beat) => beat.lyrics)) continue;
    const oldBeats = listLyricBeats(oldBlock, oldStaves[staffIndex]);
    for (const [index, beat] of beats.entries()) beat.lyrics = oldBeats[index]?.lyrics ?? null;
  }
}

/** @type {(blocks: Block[], patch: ScorePatch) => Block[]} The unchanged blocks keep their identity. */
export function applyPatch(blocks, patch) {
  const patched = blocks.slice(0, getBlockIndex(patch.bar_count) + 1);
  for (const { index, first_bar, parts, file } of patch.blocks) {
    const excerpt = parseScore(Uint8Array.fromBase64(file));
    const block = blocks[index];
    if (parts) {
      const barRevisions = block.barRevisions.map((revision, offset) =>
        patch.changed_bars.includes(block.firstBar + offset) ? ++lastRevision : revision,
      );
      patched[index] = { ...block, score: replaceTracks(block, excerpt, first_bar, parts), barRevisions };
    } else patched[index] = createBlock(excerpt, first_bar, index, patch.bar_count);
    if (block) copyLyrics(block, patched[index]);
  }
  return patched;
}
