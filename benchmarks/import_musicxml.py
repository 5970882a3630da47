"""Measures the MusicXML reader, without string assignment, on real files and on exported corpus songs.

python -m benchmarks.import_musicxml --files DIRECTORY
python -m benchmarks.import_musicxml --corpus CORPUS [--count 200] [--split validation]

An attack is a note that is neither a tie nor a grace note. For a real file it is a bar, an onset and a pitch, compared
with alphaTab's reading staff by staff. alphaTab reads a part on a notation staff and a tab staff twice, so the
track must equal one of two adjacent staves that share 80% of their onsets. For a corpus song it is
a track, a bar, an exact onset and a sounding pitch.
"""

import random
from collections import Counter, defaultdict

from benchmarks.import_midi import count_matches, run_import_benchmark
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.score.drums import get_general_midi_number
from gtr_ctrl.score.duration import COARSE_TICK
from gtr_ctrl.score.harmonics import get_sounding_pitch
from gtr_ctrl.score.repeats import iter_play_order
from tests.oracles.alphatab import DRIFT, AlphaTab, UnreadableFileError


def iter_attacks(score):
    """Yield (track index, track, bar index, onset, note)."""
    for track_index, track in enumerate(score.tracks):
        for bar_index, bar in enumerate(track.bars):
            for tick, beat in bar.timed_beats():
                for note in beat.notes:
                    if not note.tie and not beat.grace:
                        yield track_index, track, bar_index, tick, note


def count_attacks(score):
    return Counter(
        (index, bar_index, tick, get_general_midi_number(note.fret) if track.drums else get_sounding_pitch(track, note))
        for index, track, bar_index, tick, note in iter_attacks(score)
    )


def has_equal_staves(expected, actual):
    """Return whether each track in `actual` equals the next staff in `expected`, or one of the next two if they are copies."""
    if not expected or not actual:
        return not expected and not actual

    def is_equal(staff):
        _, attacks = staff
        return count_matches(attacks, actual[0], DRIFT) == len(attacks) == len(actual[0])

    if is_equal(expected[0]) and has_equal_staves(expected[1:], actual[1:]):
        return True
    onsets = [{(bar_index, onset) for bar_index, _, onset in attacks} for _, attacks in expected[:2]]
    is_pair = len(onsets) == 2 and len(onsets[0] & onsets[1]) >= 0.8 * len(onsets[0] | onsets[1])
    is_pair = is_pair and (expected[0][0] == expected[1][0] or len(onsets[0]) >= 4)  # one part, or no coincidence
    return is_pair and any(map(is_equal, expected[:2])) and has_equal_staves(expected[2:], actual[1:])


def measure_files(directory):
    paths = sorted(path for path in directory.rglob("*") if path.suffix in (".xml", ".musicxml", ".mxl"))
    totals = Counter()
    with AlphaTab() as oracle:
        for path in paths:
            try:
                score = registry.load(path)
                totals["imported"] += 1
                song = oracle.read(path)
            except (TabError, UnreadableFileError) as error:
                print(f"{type(error).__name__}: {path.name}: {error}")
                continue
            expected = defaultdict(set)
            for note in song.notes:
                if note.length and not note.tie:
                    expected[note.staff].add((note.bar, note.pitch, note.onset))
            actual = defaultdict(set)
            for track_index, track, bar_index, tick, note in iter_attacks(score):
                actual[track_index].add((bar_index, track.pitch(note.string, note.fret), tick // COARSE_TICK))
            staves = [(song.staves[index]["name"], attacks) for index, attacks in expected.items()]
            if has_equal_staves(staves, list(actual.values())):
                totals["equal"] += 1
                continue
            all_expected, all_actual = set().union(*expected.values()), set().union(*actual.values())
            print(f"{path.name}: (bar, pitch, onset) only in alphaTab: {sorted(all_expected - all_actual)[:4]}")
            print(f"  only in ours: {sorted(all_actual - all_expected)[:4]}")
    print(f"{totals['imported']} of {len(paths)} files import; {totals['equal']} have the attacks that alphaTab reads")


def measure_corpus(directory, split, count):
    corpus = Corpus(directory)
    totals = Counter()
    for song in random.Random(0).sample(corpus.get_split(split), count):
        score = corpus.load_score(song)
        expected = count_attacks(score)
        totals.update(attacks=expected.total())
        try:
            imported = registry.loads(registry.dumps(score, "musicxml").data)
        except TabError as error:
            print(f"not imported: {error}")
            continue
        actual = count_attacks(imported)
        has_same_order = list(iter_play_order(score.bars)) == list(iter_play_order(imported.bars))
        totals.update(kept=(expected & actual).total(), imported=actual.total(), same_order=int(has_same_order))
    print(
        f"{count} songs, {totals['attacks']:,} attacks: {totals['kept'] / totals['attacks']:.3%} are kept; the imports have {totals['imported']:,}; {totals['same_order']} songs keep their play order"
    )


if __name__ == "__main__":
    run_import_benchmark(__doc__, measure_files, measure_corpus)
