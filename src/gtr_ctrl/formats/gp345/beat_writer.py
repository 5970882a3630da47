"""Conversion of the Score's beats and notes to PyGuitarPro's."""

from typing import Any

import guitarpro as gp

from gtr_ctrl.formats.approximations import (
    GRACE_VALUES,
    TREMOLO_VALUES,
    TRILL_VALUES,
    clamp_note_value,
    get_harmonic_interval,
)
from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.formats.gp345.capacity import MAX_BARRES, MAX_COUNTS, MAX_TRANSITION_BEATS
from gtr_ctrl.score import (
    Beaming,
    Beat,
    Bend,
    ChordDiagram,
    Grace,
    Harmonic,
    MixChange,
    Note,
    Sound,
    Strum,
    TempoChange,
)
from gtr_ctrl.score.notes import DYNAMICS, get_dynamic_name
from gtr_ctrl.utils.mappings import reverse_lookup

_DRUM_NUMBERS = range(27, 88)  # General MIDI, with Roland's additions
_MAX_BASE_FRET = 20  # of a chord diagram; Guitar Pro rejects a higher value
_BEND_TYPES = range(12)


def build_beat(beat: Beat, has_notes: bool, tempo: TempoChange | None, gp_voice: Any) -> Any:
    """Return the `gp.Beat` for `beat`, without notes. The format stores a tempo change as an effect of a beat."""
    duration = beat.duration
    return gp.Beat(
        gp_voice,
        duration=gp.Duration(duration.value, bool(duration.dots), gp.Tuplet(*duration.tuplet)),
        text=beat.text,
        effect=gp.BeatEffect(
            stroke=_build_stroke(beat.strum),
            hasRasgueado=beat.rasgueado,
            pickStroke=reverse_lookup(constants.STROKES, beat.pick, gp.BeatStrokeDirection.none),
            chord=beat.chord and _build_chord(beat.chord),
            fadeIn=beat.fade_in,
            tremoloBar=beat.whammy and _build_bend(beat.whammy),
            mixTableChange=_build_mix_change(beat.mix or MixChange(), tempo) if beat.mix or tempo else None,
            slapEffect=reverse_lookup(constants.TECHNIQUES, beat.technique, gp.SlapEffect.none),
            vibrato=beat.whammy_vibrato is not None,
        ),
        octave=reverse_lookup(constants.OCTAVES, beat.octave),
        display=_build_display(beat.beaming) if beat.beaming else gp.BeatDisplay(),
        status=_get_beat_status(beat, has_notes),
    )


def build_sound(sound: Sound) -> Any:
    """Return the `gp.RSEInstrument` for `sound`."""
    return gp.RSEInstrument(*sound.numbers, effect=sound.effect, effectCategory=sound.effect_category)


def _get_beat_status(beat: Beat, has_notes: bool) -> Any:
    if has_notes:
        return gp.BeatStatus.normal
    return gp.BeatStatus.empty if beat.blank else gp.BeatStatus.rest


def _build_stroke(strum: Strum | None) -> Any:
    if not strum:
        return gp.BeatStroke()
    return gp.BeatStroke(reverse_lookup(constants.STROKES, strum.direction), strum.plain_value)


def get_fret_value(note: Note) -> int:
    """Return the fret field of a note. For a drum, it is the articulation's number if General MIDI has one."""
    if note.unfretted:
        return -1
    return note.stroke if note.stroke and note.stroke in _DRUM_NUMBERS else note.fret


def _get_note_type(note: Note) -> Any:
    if note.tie:
        return gp.NoteType.tie
    return gp.NoteType.dead if note.dead else gp.NoteType.normal


def build_note(note: Note, gp_beat: Any) -> Any:
    """Return the `gp.Note` for `note`. It needs `gp_beat` only to find the tuning."""
    effect = gp.NoteEffect(
        accentuatedNote=note.accent == "normal",
        heavyAccentuatedNote=note.accent == "heavy",
        bend=note.bend and _build_bend(note.bend),
        ghostNote=note.ghost,
        grace=note.grace and _build_grace_note(note.grace),
        hammer=note.hammer,
        leftHandFinger=gp.Fingering(-1 if note.left_finger is None else note.left_finger),
        rightHandFinger=gp.Fingering(-1 if note.right_finger is None else note.right_finger),
        letRing=note.let_ring,
        palmMute=note.palm_mute,
        slides=[reverse_lookup(constants.SLIDES, slide.replace("scrape", "out")) for slide in note.slides],
        staccato=note.staccato,
        vibrato=note.vibrato is not None,
    )
    if note.tremolo:
        effect.tremoloPicking = gp.TremoloPickingEffect(gp.Duration(clamp_note_value(note.tremolo, TREMOLO_VALUES)))
    if note.trill:
        effect.trill = gp.TrillEffect(note.trill.fret, gp.Duration(clamp_note_value(note.trill.value, TRILL_VALUES)))
    gp_note = gp.Note(
        gp_beat,
        value=get_fret_value(note),
        velocity=DYNAMICS[get_dynamic_name(note.velocity)],
        string=note.string,
        effect=effect,
        durationPercent=note.sustain,
        swapAccidentals=note.swap_accidental,
        type=_get_note_type(note),
    )
    effect.harmonic = note.harmonic and _build_harmonic(note.harmonic, note, gp_note)
    return gp_note


def _build_bend(bend: Bend) -> Any:
    # PyGuitarPro's units are twelfths of the note's duration and quarter tones. It accepts fractions of both.
    points = [gp.BendPoint(point.position * 12, point.cents / 50, point.vibrato) for point in bend.points]
    depth = max((point.cents for point in bend.points), key=abs) // constants.CENTS_PER_BEND_UNIT
    return gp.BendEffect(gp.BendType(bend.preset if bend.preset in _BEND_TYPES else 0), depth, points)


def _build_grace_note(grace: Grace) -> Any:
    return gp.GraceEffect(
        duration=clamp_note_value(grace.value, GRACE_VALUES),
        fret=constants.NO_FRET if grace.unfretted else grace.fret,
        isDead=grace.dead,
        isOnBeat=grace.on_beat,
        transition=reverse_lookup(constants.TRANSITIONS, grace.transition, gp.GraceEffectTransition.none),
        velocity=grace.velocity,
    )


def _build_harmonic(harmonic: Harmonic, note: Note, gp_note: Any) -> Any:
    if harmonic.kind == "tapped":
        return gp.TappedHarmonic(round(harmonic.fret or gp_note.value + 12))
    if harmonic.kind in ("artificial", "feedback"):
        octaves, semitones = divmod(get_harmonic_interval(note, harmonic), 12)
        octave = reverse_lookup(constants.OCTAVES, octaves, gp.Octave.quindicesima)
        return gp.ArtificialHarmonic(gp.PitchClass((gp_note.realValue + semitones) % 12), octave)
    harmonic_class = reverse_lookup(constants.HARMONICS, harmonic.kind)
    return harmonic_class()


def _build_chord(chord: ChordDiagram) -> Any:
    attributes = zip(constants.CHORD_ATTRIBUTE_TYPES.items(), chord.recipe, strict=False)
    return gp.Chord(
        len(chord.frets),
        **{name: attribute_type(value) for (name, attribute_type), value in attributes},
        name=chord.name,
        firstFret=min(max(chord.first_fret, 0), _MAX_BASE_FRET),  # `strings` holds absolute frets
        strings=list(chord.frets[: MAX_COUNTS["strings"]]),
        barres=[gp.Barre(*barre) for barre in chord.barres[:MAX_BARRES]],
        omissions=list(chord.degrees),
        fingerings=[gp.Fingering(finger) for finger in chord.fingers],
        show=chord.show_fingers,
    )


def _build_mix_change(mix: MixChange, tempo: TempoChange | None) -> Any:
    fades = {
        fade.control: gp.MixTableItem(fade.value, min(fade.beats, MAX_TRANSITION_BEATS), fade.all_tracks)
        for fade in mix.fades
    }
    change = gp.MixTableChange(
        instrument=None if mix.program is None else gp.MixTableItem(mix.program),
        rse=build_sound(mix.sound or Sound()),
        wah=gp.WahEffect(-1 if mix.wah is None else mix.wah, mix.show_wah),
        useRSE=mix.sampled,
        **fades,
    )
    if tempo:
        change.tempo = gp.MixTableItem(max(round(tempo.bpm), 1), min(tempo.ramp, MAX_TRANSITION_BEATS))
        change.tempoName = tempo.name
        change.hideTempo = tempo.hidden
    return change


def _build_display(beaming: Beaming) -> Any:
    return gp.BeatDisplay(
        breakBeam=beaming.split,
        forceBeam=beaming.join,
        beamDirection=reverse_lookup(constants.STEMS, beaming.stem, gp.VoiceDirection.none),
        tupletBracket=reverse_lookup(constants.BRACKETS, beaming.bracket, gp.TupletBracket.none),
        breakSecondary=beaming.split_secondary,
        breakSecondaryTuplet=beaming.split_secondary_tuplet,
        forceBracket=beaming.force_bracket,
    )
