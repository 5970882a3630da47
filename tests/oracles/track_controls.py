"""The manual's definition of each track control, checked on a Score. It shares no code with the sampler's labeller.

Onset counts assume 4/4, and registers assume a guitar at standard pitch.
"""

from collections import Counter
from fractions import Fraction
from statistics import fmean

KICKS, SNARES, TOMS = {35, 36}, {37, 38, 40}, {41, 43, 45, 47, 48, 50}
ONSET_COUNTS = {
    "sustained": (1, 2),
    "quarters": (3, 4),
    "moderate": (5, 6),
    "eighths": (7, 8),
    "busy": (9, 12),
    "sixteenths": (13, 16),
    "shred": (17, 999),
}
REGISTERS = {  # half-open ranges of the mean MIDI pitch
    "low": (0, 48),
    "low-mid": (48, 55),
    "mid": (55, 62),
    "high-mid": (62, 69),
    "high": (69, 76),
    "very-high": (76, 128),
}
TECHNIQUES = {
    "bend": lambda beat, note: note.bend,
    "legato": lambda beat, note: note.hammer or note.slides,
    "vibrato": lambda beat, note: note.vibrato,
    "palm-mute": lambda beat, note: note.palm_mute,
    "let-ring": lambda beat, note: note.let_ring,
    "dead": lambda beat, note: note.dead,
    "tap-slap": lambda beat, note: beat.technique,
    "harmonic": lambda beat, note: note.harmonic,
    "tremolo": lambda beat, note: note.tremolo,
}


def get_onsets(score, track_index, bar_index):
    """Return {position as a fraction of the bar: sorted MIDI pitches or drum numbers}, without tied notes."""
    track = score.tracks[track_index]
    onsets = {}
    for tick, beat in track.bars[bar_index].timed_beats():
        for note in beat.notes:
            if not note.tie:
                pitch = note.fret if track.drums else track.tuning[note.string - 1] + track.capo + note.fret
                onsets.setdefault(Fraction(tick, score.bars[bar_index].metre.ticks), []).append(pitch)
    return {position: sorted(pitches) for position, pitches in sorted(onsets.items())}


def list_grooves(onsets, quarter_count):
    kicks, snares, toms = ([at for at, hit in onsets.items() if drums & set(hit)] for drums in (KICKS, SNARES, TOMS))
    has_cymbal = any(set(hit) - KICKS - SNARES - TOMS for hit in onsets.values())
    conditions = {
        "kick-and-snare": kicks and snares,
        "beat": kicks and snares and has_cymbal and len(toms) <= 1,
        "backbeat": kicks and {Fraction(1, 4), Fraction(3, 4)} <= set(snares) and len(snares) <= 3,
        "half-time": kicks and snares == [Fraction(1, 2)],
        "fast-beat": len(kicks) >= quarter_count and len(snares) >= quarter_count and len(toms) <= 1,
        "double-kick": len(kicks) >= 3 * quarter_count,
        "fill": len(toms) >= 3,
        "light": not snares and len(toms) <= 2,
    }
    return [name for name, holds in conditions.items() if holds]


def list_textures(chords, ringing_share, voice_count):
    single_share = fmean(len(chord) == 1 for chord in chords)
    intervals = [sorted({(pitch - chord[0]) % 12 for pitch in chord}) for chord in chords]
    has_thumb_and_melody = (
        any(chord[0] <= 52 for chord in chords)
        and sum(chord[-1] >= 59 for chord in chords) >= 2
        and any(len(chord) <= 3 and chord[-1] - chord[0] > 12 for chord in chords)
    )
    conditions = {
        "single-notes": single_share >= 0.9,
        "power-chords": fmean(shape in ([0, 5], [0, 7]) for shape in intervals) >= 0.7,
        "chords": fmean(len(shape) >= 3 for shape in intervals) >= 0.6,
        "riff": 0.3 < single_share < 0.9 and not ringing_share,
        "arpeggio": len(chords) >= 4 and single_share >= 0.5 and ringing_share >= 0.5,
        "fingerstyle": voice_count > 1 or (len(chords) >= 4 and single_share >= 0.4 and has_thumb_and_melody),
    }
    return [name for name, holds in conditions.items() if holds]


def list_controls(score, track_index, bar_index):
    """Return the names of all controls that hold in one bar of one track."""
    onsets = get_onsets(score, track_index, bar_index)
    if not onsets:
        return []
    names = [name for name, (minimum, maximum) in ONSET_COUNTS.items() if minimum <= len(onsets) <= maximum]
    if score.tracks[track_index].drums:
        metre = score.bars[bar_index].metre
        return names + list_grooves(onsets, 4 * metre.beats / metre.unit)
    bar = score.tracks[track_index].bars[bar_index]
    notes = [(beat, note) for _, beat in bar.timed_beats() for note in beat.notes]
    beats = [beat for _, beat in bar.timed_beats() if not all(note.tie for note in beat.notes)]
    techniques = [name for name, get_effect in TECHNIQUES.items() if any(get_effect(*pair) for pair in notes)]
    for name in techniques or ["plain"]:
        is_continuous = name in ("palm-mute", "let-ring", "tremolo")
        if (
            not is_continuous
            or fmean(any(TECHNIQUES[name](beat, note) for note in beat.notes) for beat in beats) >= 0.5
        ):
            names.append(name)
    mean_pitch = fmean(pitch for chord in onsets.values() for pitch in chord)
    names += [name for name, (start, stop) in REGISTERS.items() if start <= mean_pitch < stop]
    return names + list_textures(list(onsets.values()), fmean(note.let_ring for _, note in notes), len(bar.voices))


def compute_control_share(score, track_index, name, bar_indices=None):
    """Return the share of bars in which the control `name` holds. A silent bar is a miss."""
    return fmean(name in list_controls(score, track_index, index) for index in bar_indices or range(len(score.bars)))


def get_main_groove(track):
    """Return the most frequent pattern of kicks and snares."""
    patterns = Counter(
        frozenset(
            (tick, note.fret in KICKS)
            for tick, beat in bar.timed_beats()
            for note in beat.notes
            if note.fret in KICKS | SNARES
        )
        for bar in track.bars
    )
    return patterns.most_common(1)[0][0]


def iter_chord_spans(score, track_index, progression):
    """Yield each chord's pitch classes, and its onsets by their fraction of its span. `progression` is by bar."""
    for bar_index in range(len(score.bars)):
        onsets = get_onsets(score, track_index, bar_index)
        chords = progression[bar_index % len(progression)]
        for index, tones in enumerate(chords):
            yield tones, {at * len(chords) - index: hit for at, hit in onsets.items() if int(at * len(chords)) == index}


def iter_sounds_chord_tones(score, track_index, progression):
    for tones, onsets in iter_chord_spans(score, track_index, progression):
        yield set(tones) <= {pitch % 12 for chord in onsets.values() for pitch in chord}


def iter_opens_on_bass_note(score, track_index, progression):
    for tones, onsets in iter_chord_spans(score, track_index, progression):
        yield 0 in onsets and onsets[0][0] % 12 == tones[0]
