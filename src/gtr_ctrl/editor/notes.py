"""Frets, drums, rests and ties."""

from gtr_ctrl.api.validation import validate_int
from gtr_ctrl.editor.links import find_previous_note, refret_tied_notes
from gtr_ctrl.editor.positions import Location, Position, get_voice, locate
from gtr_ctrl.editor.updates import update_beat, update_note
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Beat, Note, Score, Track, replace
from gtr_ctrl.score.notes import FORTE
from gtr_ctrl.score.playability import GENERAL_MIDI_DRUMS, MAX_FRET
from gtr_ctrl.score.refretting import has_fretboard

_MAX_STORED_FRET = 99  # in Guitar Pro 5; a keyboard part needs such frets on its placeholder strings


def get_fret_range(track: Track) -> range:
    """Return the frets that can be entered on `track`. For drums, these are General MIDI numbers."""
    if track.drums:
        return GENERAL_MIDI_DRUMS
    highest_fret = max(track.frets, MAX_FRET) if has_fretboard(track) else _MAX_STORED_FRET
    return range(min(highest_fret, _MAX_STORED_FRET) + 1)


def create_note(location: Location, fret: int) -> Note:
    """Return a note for `location`, with the dynamic of its chord or else of the preceding notes."""
    track, beat = location.track, location.beat
    string = location.string
    if track.drums:
        used_lines = {note.string for note in beat.notes}
        string = next((line for line in range(1, len(track.tuning) + 1) if line not in used_lines), 0)
        if not string:
            raise RequestError(f"a beat of this track holds at most {len(track.tuning)} drums; delete one first")
    previous_beats = get_voice(track.bars[location.bar_index - 1], location.voice_index) if location.bar_index else ()
    nearby_beats = reversed((*previous_beats, *location.beats[: location.beat_index + 1]))
    return Note(string, fret, velocity=next((near.notes[0].velocity for near in nearby_beats if near.notes), FORTE))


def set_fret(song: Score, position: Position, fret: int) -> Score:
    """Put `fret` at `position`. An existing note keeps its techniques, and the notes tied to it follow.

    On a drum track, this adds the drum with the General MIDI number `fret` to the beat.
    """
    location = locate(song, position)
    frets = get_fret_range(location.track)
    fret = validate_int("fret", fret, frets[0], frets[-1])
    if location.track.drums:
        location = location._replace(string=fret)
        return song if location.note else update_note(song, location, create_note(location, fret))
    if not (note := location.note):
        return update_note(song, location, create_note(location, fret))
    track = refret_tied_notes(location, fret)
    location = location._replace(track=track, beats=track.bars[location.bar_index].voices[location.voice_index])
    harmonic = note.harmonic
    if harmonic and harmonic.fret is not None:  # the touched node moves with the note
        harmonic = replace(harmonic, fret=None if harmonic.kind == "natural" else harmonic.fret + fret - note.fret)
    trill = note.trill and replace(note.trill, fret=max(note.trill.fret + fret - note.fret, 0))
    note = replace(note, fret=fret, tie=False, dead=False, unfretted=False, harmonic=harmonic, trill=trill)
    return update_note(song, location, note)


def delete_note(song: Score, position: Position) -> Score:
    """Remove the note at `position`, if there is one. A beat that loses its last note is a rest."""
    location = locate(song, position)
    if not (note := location.note):
        return song
    notes = tuple(other for other in location.beat.notes if other is not note)
    return update_beat(song, location, replace(location.beat, notes=notes) if notes else convert_to_rest(location.beat))


def convert_to_rest(beat: Beat) -> Beat:
    """Return a rest with the duration, text, chord name and mixer change of `beat`."""
    return Beat(beat.duration, text=beat.text, chord=beat.chord, mix=beat.mix)


def set_rest(song: Score, position: Position) -> Score:
    """Replace the beat at `position` with a rest of the same duration."""
    location = locate(song, position)
    return update_beat(song, location, convert_to_rest(location.beat))


def set_tie(song: Score, position: Position, is_tied: bool = True) -> Score:
    """Tie the note at `position` to the previous note on its string, whose fret it takes. A missing note is added."""
    location = locate(song, position)
    note = location.note
    if not is_tied:
        return update_note(song, location, replace(note, tie=False)) if note else song
    if location.track.drums:
        raise RequestError("a drum cannot be tied")
    origin = find_previous_note(location)
    if not origin or origin.dead:
        raise RequestError(f"string {location.string} has no earlier note to tie to")
    if note:
        song = set_fret(song, position, origin.fret) if origin.fret in get_fret_range(location.track) else song
        location = locate(song, position)
    note = location.note or Note(location.string, origin.fret, velocity=origin.velocity, let_ring=origin.let_ring)
    return update_note(song, location, replace(note, fret=origin.fret, tie=True, dead=False, grace=None))
