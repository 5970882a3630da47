"""The nodes and sounding pitches of harmonics."""

from gtr_ctrl.score.model import Track
from gtr_ctrl.score.notes import Note

# Node, in frets from the stopped end of a string -> semitones above its pitch. Each interval's usual node is first.
HARMONIC_NODES: dict[float, int] = {
    12: 12,
    7: 19,
    19: 19,
    5: 24,
    24: 24,
    4: 28,
    9: 28,
    16: 28,
    3.2: 31,
    2.7: 34,
    5.8: 34,
    9.6: 34,
    14.7: 34,
    2.4: 36,
    8.2: 36,
    17: 36,
    21.7: 36,
}
# The integer fret that a tab shows -> the exact node.
_NODE_BY_WRITTEN_FRET = {2: 2.4, 3: 3.2, 6: 5.8, 8: 8.2, 10: 9.6, 14: 14.7, 15: 14.7, 21: 21.7, 22: 21.7}


def get_harmonic_node(note: Note) -> float:
    """Return the node of `note.harmonic` in frets above the note, or above the nut for a natural harmonic."""
    harmonic = note.harmonic
    assert harmonic is not None
    is_natural = harmonic.kind == "natural"
    if harmonic.fret is not None:
        node = round(harmonic.fret if is_natural else harmonic.fret - note.fret, 1)
    elif (interval := harmonic.interval) is not None:
        # Guitar Pro 5 stores a pitch class and an octave sign, so the octave of `interval` is unreliable.
        candidates = [node for node, semitones in HARMONIC_NODES.items() if (semitones - interval) % 12 == 0]
        node = min(candidates, key=lambda node: abs(HARMONIC_NODES[node] - interval), default=12)
    else:
        node = note.fret if is_natural else 12
    return node if node in HARMONIC_NODES else _NODE_BY_WRITTEN_FRET.get(round(node), 12)


def get_sounding_pitch(track: Track, note: Note) -> int:
    """Return the MIDI pitch of `note`, including the interval of its harmonic."""
    if not note.harmonic or track.drums:
        return track.pitch(note.string, note.fret)
    stopped_fret = 0 if note.harmonic.kind == "natural" else note.fret
    return track.pitch(note.string, stopped_fret) + HARMONIC_NODES[get_harmonic_node(note)]
