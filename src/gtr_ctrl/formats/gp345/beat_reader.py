"""Conversion of PyGuitarPro's beats and notes to the Score's."""

from typing import Any, Literal

import guitarpro as gp

from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.score import (
    Beaming,
    Beat,
    ChordDiagram,
    Duration,
    Fade,
    Grace,
    Harmonic,
    MixChange,
    Note,
    Sound,
    Strum,
    TempoChange,
    Trill,
)

_DEFAULT_DISPLAY = gp.BeatDisplay()
_MAX_NOTE_VALUE = 256
_DEFAULT_SPEED = 16  # the note value of a trill or tremolo picking that has none
_UNKNOWN_FINGER = -2


def read_beat(beat: Any) -> Beat:
    """Convert a `gp.Beat` as if it had no notes. Raises ValueError for an invalid duration."""
    effect = beat.effect
    duration = beat.duration
    stroke = effect.stroke
    if duration.value > _MAX_NOTE_VALUE:
        raise ValueError(f"1/{duration.value} is not a note value")
    return Beat(
        Duration(duration.value, int(duration.isDotted), (duration.tuplet.enters, duration.tuplet.times)),
        strum=Strum(constants.STROKES[stroke.direction], stroke.value) if stroke and stroke.value else None,
        pick=constants.STROKES.get(effect.pickStroke),
        technique=constants.TECHNIQUES.get(effect.slapEffect),
        rasgueado=effect.hasRasgueado,
        fade_in=effect.fadeIn,
        whammy=effect.tremoloBar,
        whammy_vibrato="slight" if effect.vibrato else None,
        text=beat.text,
        chord=effect.chord and _read_chord(effect.chord),
        mix=effect.mixTableChange and _read_mix_change(effect.mixTableChange),
        octave=constants.OCTAVES[beat.octave],
        beaming=None if beat.display == _DEFAULT_DISPLAY else _read_beaming(beat.display),
        blank=beat.status is gp.BeatStatus.empty,
    )


def read_tempo(beat: Any) -> TempoChange | None:
    """Return the tempo change on a `gp.Beat`, if any. The caller sets its `tick` and `track`."""
    change = beat.effect.mixTableChange
    if change is None or change.tempo is None or change.tempo.value <= 0:
        return None
    return TempoChange(
        float(change.tempo.value), ramp=change.tempo.duration, name=change.tempoName, hidden=change.hideTempo
    )


def read_sound(sound: Any) -> Sound:
    """Convert a `gp.RSEInstrument`."""
    numbers = (sound.instrument, sound.unknown, sound.soundBank, sound.effectNumber)
    return Sound(numbers, sound.effect, sound.effectCategory)


def read_note(note: Any) -> Note:
    """Convert a `gp.Note`."""
    effect = note.effect
    note_type = note.type.value
    left_finger = effect.leftHandFinger.value
    right_finger = effect.rightHandFinger.value
    return Note(
        note.string,
        max(note.value, 0),
        tie=note_type == gp.NoteType.tie.value,
        dead=note_type == gp.NoteType.dead.value,
        ghost=effect.ghostNote,
        accent=_read_accent(effect),
        staccato=effect.staccato,
        palm_mute=effect.palmMute,
        let_ring=effect.letRing,
        hammer=effect.hammer,
        vibrato="slight" if effect.vibrato else None,
        slides=tuple([constants.SLIDES[slide] for slide in effect.slides if slide in constants.SLIDES]),
        bend=effect.bend,
        harmonic=effect.harmonic and _read_harmonic(note),
        grace=effect.grace and _read_grace_note(effect.grace),
        trill=effect.trill and Trill(effect.trill.fret, effect.trill.duration.value or _DEFAULT_SPEED),
        tremolo=effect.tremoloPicking and (effect.tremoloPicking.duration.value or _DEFAULT_SPEED),
        velocity=note.velocity,
        left_finger=left_finger if left_finger >= 0 else None,
        right_finger=right_finger if right_finger >= 0 else None,
        sustain=note.durationPercent,
        swap_accidental=note.swapAccidentals,
        unfretted=note.value < 0,
    )


def _read_accent(effect: Any) -> Literal["normal", "heavy"] | None:
    if effect.heavyAccentuatedNote:
        return "heavy"
    return "normal" if effect.accentuatedNote else None


def _read_harmonic(note: Any) -> Harmonic:
    harmonic = note.effect.harmonic
    kind = constants.HARMONICS[type(harmonic)]
    if kind == "tapped":
        return Harmonic(kind, fret=float(harmonic.fret))
    if kind == "artificial":
        if harmonic.pitch is None:  # Guitar Pro 3 supports only the octave harmonic
            return Harmonic(kind, interval=12)
        semitones = (harmonic.pitch.value - note.realValue) % 12
        return Harmonic(kind, interval=semitones + 12 * constants.OCTAVES[harmonic.octave])
    return Harmonic(kind)


def _read_grace_note(grace: Any) -> Grace:
    transition = constants.TRANSITIONS.get(grace.transition)
    unfretted = not 0 <= grace.fret < 128
    fret = 0 if unfretted else grace.fret
    return Grace(fret, grace.duration, transition, grace.velocity, grace.isDead, grace.isOnBeat, unfretted)


def _read_chord(chord: Any) -> ChordDiagram:
    attributes = [getattr(chord, name) for name in constants.CHORD_ATTRIBUTE_TYPES]
    recipe = tuple(int(getattr(attribute, "value", attribute or 0)) for attribute in attributes)
    fingers = tuple(finger.value for finger in chord.fingerings)
    return ChordDiagram(
        chord.name,
        chord.firstFret,
        tuple(chord.strings),
        tuple((barre.fret, barre.start, barre.end) for barre in chord.barres),
        fingers if set(fingers) != {_UNKNOWN_FINGER} else (),
        bool(chord.show),
        recipe if any(recipe) else (),
        () if all(chord.omissions) else tuple(chord.omissions),
    )


def _read_mix_change(change: Any) -> MixChange | None:
    items = ((name, getattr(change, name)) for name in constants.MIXER_CONTROLS)
    sound = read_sound(change.rse)
    mix = MixChange(
        program=change.instrument and change.instrument.value,
        sound=None if sound == Sound() else sound,
        sampled=change.useRSE,
        fades=tuple(Fade(name, item.value, item.duration, item.allTracks) for name, item in items if item),
        wah=None if change.wah is None or change.wah.isNone() else change.wah.value,
        show_wah=bool(change.wah and change.wah.display),
    )
    return None if mix == MixChange() else mix


def _read_beaming(display: Any) -> Beaming:
    return Beaming(
        display.breakBeam,
        display.forceBeam,
        constants.STEMS.get(display.beamDirection),
        constants.BRACKETS.get(display.tupletBracket),
        display.forceBracket,
        display.breakSecondary,
        display.breakSecondaryTuplet,
    )
