"""The share of notes and effects that survive a round trip through the compact tokenizer.

python -m benchmarks.tokenization CORPUS [--sample 1000]
"""

import argparse
import random
from collections import Counter

from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder, decode_score

NOTE_EFFECTS = (
    "tie dead ghost accent staccato palm_mute let_ring hammer vibrato slides bend harmonic grace trill tremolo"
)
BEAT_EFFECTS = "strum pick technique rasgueado fade_in whammy whammy_vibrato"


def count_notes_and_effects(tracks):
    """Count each note by track, bar, onset, string and fret, and each effect by its note and its kind."""
    notes, effects = Counter(), Counter()
    for track_index, track in tracks:
        for bar_index, bar in enumerate(track.bars):
            for tick, beat in bar.timed_beats():
                beat_effects = [name for name in BEAT_EFFECTS.split() if getattr(beat, name)]
                for note in beat.notes:
                    position = track_index, bar_index, tick, 0 if track.drums else note.string, note.fret
                    notes[position] += 1
                    note_effects = [name for name in NOTE_EFFECTS.split() if getattr(note, name)]
                    effects.update((position, name) for name in beat_effects + note_effects)
    return notes, effects


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--sample", type=int, default=1000)
    options = parser.parse_args()
    corpus, totals = Corpus(options.corpus), Counter()
    for song in random.Random(2).sample(corpus.songs, options.sample):
        excerpt = ExcerptEncoder(score := corpus.load_score(song))
        window = ContextWindow(excerpt.header)
        for bar in excerpt:
            window.append_bar(bar)
        decoded = decode_score(window.grammar.header, window.grammar.bars)
        before, after = (
            count_notes_and_effects(enumerate(score.tracks)),
            count_notes_and_effects(zip(excerpt.track_indices, decoded.tracks, strict=True)),
        )
        for name, original, kept in zip(("notes", "effects"), before, after, strict=True):
            totals.update({name: original.total(), f"{name} kept": (original & kept).total()})
        totals["tokens"] += len(window.rows)
    for name in ("notes", "effects"):
        print(f"{totals[f'{name} kept'] / totals[name]:.3%} of {totals[name]:,} {name} are kept")
    print(f"{totals['tokens'] / options.sample:,.0f} tokens per song")


if __name__ == "__main__":
    main()
