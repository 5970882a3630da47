"""Values that both Guitar Pro 5 and DadaGP, which is derived from it, can only approximate."""

from collections.abc import Iterable, Sequence

from gtr_ctrl.score import Harmonic, Note, Score
from gtr_ctrl.score.harmonics import HARMONIC_NODES, get_harmonic_node

# The note values that both formats support, in ascending order.
TREMOLO_VALUES = (8, 16, 32)
TRILL_VALUES = (16, 32, 64)
GRACE_VALUES = (16, 32, 64, 128)
_MAX_ENDING_NUMBER = 8  # a bar's alternate endings are stored as the bits of one byte


def clamp_note_value(value: int, supported_values: Sequence[int]) -> int:
    """Return `value` limited to the range of `supported_values`."""
    return min(max(value, supported_values[0]), supported_values[-1])


def encode_endings(endings: Iterable[int]) -> int:
    """Return the bitmask of alternate endings, in which bit 0 is ending 1. Endings above 8 are dropped."""
    return sum(1 << (number - 1) for number in endings if number <= _MAX_ENDING_NUMBER)


def decode_endings(bitmask: int) -> tuple[int, ...]:
    """The inverse of `encode_endings`."""
    return tuple(bit + 1 for bit in range(_MAX_ENDING_NUMBER) if (bitmask >> bit) & 1)


def get_harmonic_interval(note: Note, harmonic: Harmonic) -> int:
    """Return the semitones from the fretted pitch to the harmonic. Both formats store this instead of the node."""
    return HARMONIC_NODES[get_harmonic_node(note)] if harmonic.interval is None else harmonic.interval


def find_approximations(score: Score) -> set[str]:
    """Return the `left_out` entries that apply to `score`."""
    beats = {beat for track in score.tracks for beat in track.distinct_beats}
    notes = {note for beat in beats for note in beat.notes}
    harmonics = {note.harmonic for note in notes if note.harmonic}
    checks = {
        "endings past the eighth": any(number > _MAX_ENDING_NUMBER for bar in score.bars for number in bar.endings),
        "simile marks (the bars are written out)": any(bar.simile for track in score.tracks for bar in track.bars),
        "wide vibrato": any(beat.whammy_vibrato == "wide" for beat in beats),
        "tremolo picking speeds": any(note.tremolo and note.tremolo not in TREMOLO_VALUES for note in notes),
        "trill speeds": any(note.trill and note.trill.value not in TRILL_VALUES for note in notes),
        "dead marks on tied notes": any(note.tie and note.dead for note in notes),
        "harmonic nodes": any(
            harmonic.kind in ("natural", "pinch", "semi") and (harmonic.fret, harmonic.interval) != (None, None)
            for harmonic in harmonics
        ),
    }
    return {name for name, applies in checks.items() if applies}
