"""Reassignment of notes to other strings and frets, with their pitches unchanged."""

from msgspec.structs import replace

from gtr_ctrl.score.model import MAX_VOICES, Score, Track
from gtr_ctrl.score.notes import Beat, Note
from gtr_ctrl.score.tunings import TUNINGS

_SIX_STRING = TUNINGS["standard"]
_SEVEN_STRING = TUNINGS["seven-string"]
_CANDIDATE_TUNINGS = (_SIX_STRING, *(tuple(pitch - 12 * octaves for pitch in _SEVEN_STRING) for octaves in range(3)))


def refret_track(track: Track, tuning: tuple[int, ...], *, offset: int | None = 0) -> Track:
    """Return `track` in `tuning`, without a capo. A note for which no string is free is dropped.

    Where possible, a note moves to string `note.string + offset`. With `offset=None`, it takes the lowest fret.
    """
    # For each voice, old string -> the new string of its latest note. A tied note must follow that note.
    string_maps: list[dict[int, int]] = [{} for _ in range(MAX_VOICES)]
    bars = []
    for bar in track.bars:
        voices = [
            tuple([_refret_beat(beat, track, tuning, offset, string_map) for beat in voice])
            for voice, string_map in zip(bar.voices, string_maps, strict=False)
        ]
        bars.append(replace(bar, voices=tuple(voices)))
    return replace(track, tuning=tuning, capo=0, partial_capo=None, bars=tuple(bars))


def _refret_beat(
    beat: Beat, track: Track, tuning: tuple[int, ...], offset: int | None, string_map: dict[int, int]
) -> Beat:
    # Tied notes are assigned first, because their string is fixed. The others follow by descending pitch.
    notes = sorted(beat.notes, key=lambda note: (not note.tie, -track.pitch(note.string, note.fret)))
    assigned: dict[int, tuple[Note, int]] = {}  # new string -> (original note, new fret)
    # A preferred string can block one that another note needs. The highest string that fits never does.
    for attempted_offset in (offset, None):
        assigned = {}
        for note in notes:
            pitch = track.pitch(note.string, note.fret)
            frets = {
                string: pitch - open_pitch
                for string, open_pitch in enumerate(tuning, 1)
                if open_pitch <= pitch and string not in assigned
            }
            if not frets:
                continue
            if note.tie:
                string = string_map.get(note.string)
            else:
                string = None if attempted_offset is None else note.string + attempted_offset
            if string is None or string not in frets:
                string = min(frets, key=frets.__getitem__)
            assigned[string] = note, frets[string]
        if len(assigned) == len(notes):
            break
    string_map |= {note.string: string for string, (note, _) in assigned.items()}
    moved_notes = [move_note(note, string, fret) for string, (note, fret) in sorted(assigned.items())]
    return replace(beat, notes=tuple(moved_notes))


def move_note(note: Note, string: int, fret: int) -> Note:
    """Return `note` at `string` and `fret`, with the frets of its effects shifted equally."""
    if (string, fret) == (note.string, note.fret):
        return note
    fret_shift = fret - note.fret
    harmonic = note.harmonic
    if harmonic and harmonic.fret is not None and harmonic.kind != "natural":
        harmonic = replace(harmonic, fret=harmonic.fret + fret_shift)
    grace = note.grace and replace(note.grace, fret=max(note.grace.fret + fret_shift, 0), unfretted=False)
    trill = note.trill and replace(note.trill, fret=max(note.trill.fret + fret_shift, 0))
    return replace(note, string=string, fret=fret, unfretted=False, grace=grace, trill=trill, harmonic=harmonic)


def find_lowest_pitch(track: Track) -> int | None:
    """Return the lowest MIDI pitch in `track`, or None if it has no notes."""
    notes = {note for beat in track.distinct_beats for note in beat.notes}
    return min((track.pitch(note.string, note.fret) for note in notes), default=None)


def refret_to_best_tuning(track: Track, max_string_count: int) -> Track:
    """Return a track that was not written for strings in the most guitar-like tuning that fits every note.

    If none fits, the tuning has up to `max_string_count` strings of one pitch.
    """
    lowest_pitch = min(find_lowest_pitch(track) or 0, _SIX_STRING[0])
    note_count = sum(bar.note_count for bar in track.bars)
    for tuning in _CANDIDATE_TUNINGS:
        if tuning[-1] <= lowest_pitch:
            refretted = refret_track(track, tuning, offset=None)
            if sum(bar.note_count for bar in refretted.bars) == note_count:
                return refretted
    max_polyphony = max((len(beat.notes) for beat in track.distinct_beats), default=0)
    string_count = min(max(max_polyphony, len(_SIX_STRING)), max_string_count)
    return refret_track(track, (max(lowest_pitch, 0),) * string_count, offset=None)


def has_fretboard(track: Track) -> bool:
    """Return False for a keyboard's placeholder tuning, which has several strings of one pitch."""
    return len(track.tuning) == 1 or len(set(track.tuning)) > 1


def refret_keyboard_tracks(score: Score) -> Score:
    """Return `score` with keyboard tracks in a guitar tuning, because the model's input is strings and frets."""
    tracks = []
    for track in score.tracks:
        if not (track.drums or has_fretboard(track)):
            refretted = refret_to_best_tuning(track, len(_SEVEN_STRING))
            track = refretted if has_fretboard(refretted) else refret_track(track, _SEVEN_STRING, offset=None)
        tracks.append(track)
    return replace(score, tracks=tuple(tracks))
