"""Conversion between grace notes as an effect (`Note.grace`) and as beats (`Beat.grace`). Formats differ in this."""

from msgspec.structs import replace

from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.score.duration import Duration
from gtr_ctrl.score.model import Track
from gtr_ctrl.score.notes import Beat, Grace, Note, Transition

Voice = tuple[Beat, ...]


def expand_grace_notes(voice: Voice) -> Voice:
    """Return `voice` with every `Note.grace` moved to a grace beat before its main note."""
    if not any(note.grace for beat in voice for note in beat.notes):
        return voice
    beats = []
    for beat in voice:
        if graces := [(note, note.grace) for note in beat.notes if note.grace]:
            _, first_grace = graces[0]
            notes = tuple(_build_grace_beat_note(main_note, grace) for main_note, grace in graces)
            beats.append(Beat(Duration(first_grace.value), notes, grace="on" if first_grace.on_beat else "before"))
            beat = replace(beat, notes=tuple(replace(note, grace=None) for note in beat.notes))
        beats.append(beat)
    return tuple(beats)


def _build_grace_beat_note(main_note: Note, grace: Grace) -> Note:
    semitones = main_note.fret - grace.fret
    return Note(
        main_note.string,
        grace.fret,
        dead=grace.dead,
        hammer=grace.transition == "hammer",
        slides=("legato",) if grace.transition == "slide" else (),
        bend=build_bend_curve("bend", 100 * semitones) if grace.transition == "bend" and semitones > 0 else None,
        velocity=grace.velocity,
        unfretted=grace.unfretted,
    )


def collapse_grace_notes(voice: Voice, track: Track) -> Voice:
    """Return `voice` with grace beats converted to `Note.grace`. A grace beat without enough main notes is kept."""
    if not any(beat.grace for beat in voice):
        return voice
    beats: list[Beat] = []
    for beat in voice:
        while not beat.grace and beats and beats[-1].grace and (merged := _attach_grace_beat(beats[-1], beat, track)):
            beats.pop()
            beat = merged
        beats.append(beat)
    return tuple(beats)


def _attach_grace_beat(grace_beat: Beat, beat: Beat, track: Track) -> Beat | None:
    """Return `beat` with the notes of `grace_beat` as effects, or None if one of them has no main note."""
    main_notes = {note.string: note for note in beat.notes}
    # Grace notes on a main note's string are attached first. The others move to the nearest string with their pitch.
    for note in sorted(grace_beat.notes, key=lambda note: note.string not in main_notes):
        pitch = track.pitch(note.string, note.fret)
        frets = {string: note.fret if track.drums else pitch - track.pitch(string, 0) for string in main_notes}
        free_strings = [string for string, main in main_notes.items() if not main.grace and frets[string] >= 0]
        if not free_strings:
            return None
        string = min(free_strings, key=lambda string: abs(string - note.string))
        grace = Grace(
            fret=frets[string],
            value=grace_beat.duration.value,
            transition=_get_transition(note),
            velocity=note.velocity,
            dead=note.dead,
            on_beat=grace_beat.grace == "on",
            unfretted=note.unfretted and not frets[string],
        )
        main_notes[string] = replace(main_notes[string], grace=grace)
    return replace(beat, notes=tuple(main_notes.values()))


def _get_transition(note: Note) -> Transition | None:
    if note.hammer:
        return "hammer"
    if "shift" in note.slides or "legato" in note.slides:
        return "slide"
    return "bend" if note.bend else None
