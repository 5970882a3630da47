"""Detection of the features that a Score uses, so that each writer can report those that its format lacks.

A feature's name is shown to users, and writers refer to the feature by that name.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gtr_ctrl.formats.kept_features import KEPT_FEATURES, find_kept_features
from gtr_ctrl.score import Bar, Bend, Credits, Fermata, Marker, Master, Mixer, Score, Sound, TempoChange, Track, replace
from gtr_ctrl.score.lyrics import assign_syllables
from gtr_ctrl.score.notes import FORTE


class SerializationResult(NamedTuple):
    """The content of a file, and the names of the features that its format could not store."""

    data: bytes
    left_out: set[str]


def _has_irregular_beam_groups(bar: Bar) -> bool:
    return set(bar.beam_groups) - {0} not in (set(), {2}, {3})


def list_tempos(score: Score) -> list[TempoChange]:
    """Return the initial tempo and every tempo change, in written order."""
    return [score.tempo, *(change for bar in score.bars for change in bar.tempos)]


def _has_curve_vibrato(bend: Bend | None) -> bool:
    return bend is not None and any(point.vibrato for point in bend.points)


def _has_overlapping_lyrics(score: Score) -> bool:
    """Whether two lines have a syllable on the same beat. `assign_syllables` returns only the first."""
    if (lyrics := score.lyrics) is None:
        return False

    def count_syllables(*lines: tuple[int, str]) -> int:
        return sum(map(len, assign_syllables(replace(score, lyrics=replace(lyrics, lines=lines))).values()))

    return count_syllables(*lyrics.lines) < sum(map(count_syllables, lyrics.lines))


_DEFAULT_TRACK = Track("", ())
# Each format has its own kind of staff. Generated tracks set the last two flags, which only Guitar Pro 5 stores.
_UNREPORTED_VIEWS = {"tablature", "notation", "tuning", "diagram_list"}
# Each table maps a feature's name to a predicate on one level of the Score, which is truthy if the feature is used.
type _Predicates = dict[str, Callable[[Any], object]]
_SCORE_FEATURES: _Predicates = {
    "title and credits": lambda score: score.credits != Credits(),
    "lyrics": lambda score: score.lyrics,
    "page layout": lambda score: score.page,
    "backing audio": lambda score: any("Assets/" in name for name, _ in score.attachments),
    "Guitar Pro 7 sounds and layout": lambda score: score.kept,
    "Guitar Pro 5 sounds": lambda score: score.master != Master() or any(track.mixer.sampled for track in score.tracks),
    "pickup bar's length": lambda score: any(bar.pickup for bar in score.bars),
    "pickup bars after the first bar": lambda score: any(bar.pickup for bar in score.bars[1:]),
    "overlapping lines of lyrics": _has_overlapping_lyrics,
    "credits other than title and copyright": lambda score: (
        score.credits != Credits(score.credits.title, copyright=score.credits.copyright)
    ),
    "gradual tempo changes": lambda score: any(change.linear for change in list_tempos(score)[:-1]),
}
_TEMPO_FEATURES: _Predicates = {
    "tempo ramps": lambda change: change.ramp,
    "tempo names": lambda change: change.name,
    "tempo units": lambda change: change.unit != 1,
    "hidden tempo marks": lambda change: change.hidden,
    "the position of tempo changes within a bar": lambda change: change.tick,
}
_TRACK_FEATURES: _Predicates = {
    "capo": lambda track: track.capo,
    "partial capo": lambda track: track.partial_capo,
    "grand staff": lambda track: track.lower_staff,
    "chorus and reverb": lambda track: track.mixer.chorus or track.mixer.reverb,
    "phaser and tremolo": lambda track: track.mixer.phaser or track.mixer.tremolo,
    "volume and pan": lambda track: (track.mixer.volume, track.mixer.balance) != (Mixer().volume, Mixer().balance),
    "mute and solo": lambda track: track.mixer.mute or track.mixer.solo,
    "MIDI banks": lambda track: track.mixer.bank,
    "track colours": lambda track: track.colour != _DEFAULT_TRACK.colour,
    "display settings": lambda track: (set(track.view) ^ set(_DEFAULT_TRACK.view)) - _UNREPORTED_VIEWS,
    "clefs": lambda track: track.clefs and "tablature" in track.view,
    "fret counts": lambda track: not track.drums and track.frets != _DEFAULT_TRACK.frets,
    "twelve-string doubling": lambda track: track.twelve_string and not track.drums,
    "banjo notation": lambda track: track.banjo,
    "equalisers": lambda track: any(track.mixer.equaliser),
    "automatic humanising and accentuation": lambda track: track.mixer.humanise or track.mixer.accentuation,
    "unused chord diagrams": lambda track: (
        track.chord_library and set(track.chord_library) - {beat.chord for beat in track.distinct_beats}
    ),
    "drum kit changes": lambda track: (
        track.drums and any(beat.mix and beat.mix.program is not None for beat in track.distinct_beats)
    ),
}
_BAR_FEATURES: _Predicates = {
    "markers": lambda bar: bar.marker,
    "fermatas": lambda bar: bar.fermatas,
    "fermata lengths": lambda bar: any(fermata.length != Fermata().length for fermata in bar.fermatas),
    "key signatures": lambda bar: bar.key or bar.minor,
    "dotted and Scottish swing": lambda bar: "_" in (bar.swing or ""),
    "sixteenth-note swing": lambda bar: bar.swing == "sixteenth",
    "marker colours": lambda bar: bar.marker and bar.marker.colour != Marker("").colour,
    "double bar lines": lambda bar: bar.double_bar,
    "beaming": _has_irregular_beam_groups,
}
_TRACK_BAR_FEATURES: _Predicates = {
    "display settings": lambda bar: bar.line_break,
    "simile marks": lambda bar: bar.simile,
}
_BEAT_FEATURES: _Predicates = {
    "text": lambda beat: beat.text,
    "chord diagrams": lambda beat: beat.chord and beat.chord.frets,
    "chord names": lambda beat: beat.chord and beat.chord.name,
    "instrument changes": lambda beat: beat.mix and beat.mix.program is not None,
    "mixer changes": lambda beat: beat.mix and beat.mix.fades,
    "effect level changes": lambda beat: (
        beat.mix and any(fade.control not in ("volume", "balance") for fade in beat.mix.fades)
    ),
    "all but the last change of a mixer control on one beat": lambda beat: (
        beat.mix and len({fade.control for fade in beat.mix.fades}) < len(beat.mix.fades)
    ),
    "Guitar Pro 5 sounds": lambda beat: beat.mix and (beat.mix.sampled or beat.mix.sound not in (None, Sound())),
    "barres in chord diagrams": lambda beat: beat.chord and beat.chord.barres,
    "wah positions": lambda beat: beat.mix and beat.mix.wah not in (None, 0, 100),
    "slaps and pops": lambda beat: beat.technique in ("slap", "pop"),
    "vibrato within bends": lambda beat: _has_curve_vibrato(beat.whammy),
    "wide vibrato": lambda beat: beat.whammy_vibrato == "wide",
    "tremolo picking on part of a chord": lambda beat: len({note.tremolo for note in beat.notes}) > 1,
    "grace notes of unequal length in a chord": lambda beat: (
        len({(note.grace.value, note.grace.on_beat) for note in beat.notes if note.grace}) > 1
    ),
    "let ring on palm-muted beats": lambda beat: (
        any(note.let_ring for note in beat.notes) and any(note.palm_mute for note in beat.notes)
    ),
    "wah": lambda beat: beat.mix and beat.mix.wah is not None,
    "whammy bar": lambda beat: beat.whammy or beat.whammy_vibrato,
    "arpeggios": lambda beat: beat.strum and beat.strum.arpeggio,
    "strums": lambda beat: beat.strum,
    "pick strokes": lambda beat: beat.pick,
    "rasgueados": lambda beat: beat.rasgueado,
    "fade-ins": lambda beat: beat.fade_in,
    "octave signs": lambda beat: beat.octave,
    "beaming": lambda beat: beat.beaming,
    "dynamics within a chord": lambda beat: len({note.velocity for note in beat.notes}) > 1,
}
_NOTE_FEATURES: _Predicates = {
    "dynamics": lambda note: note.velocity != FORTE,
    "accents": lambda note: note.accent or note.staccato,
    "fingering": lambda note: note.left_finger is not None or note.right_finger is not None,
    "wide vibrato": lambda note: note.vibrato == "wide",
    "tenuto": lambda note: note.accent == "tenuto",
    "pick scrapes": lambda note: any(slide.startswith("scrape") for slide in note.slides),
    "feedback": lambda note: note.harmonic and note.harmonic.kind == "feedback",
    "drum articulations": lambda note: note.stroke,
    "shortened notes": lambda note: note.sustain != 1,
    "enharmonic spellings": lambda note: note.swap_accidental,
    "vibrato within bends": lambda note: _has_curve_vibrato(note.bend),
    "the timing of bends": lambda note: note.bend,
    "the type and node of artificial harmonics": lambda note: note.harmonic and note.harmonic.kind != "natural",
    "the dynamics of grace notes": lambda note: note.grace and note.grace.velocity != note.velocity,
    "the speed of trills": lambda note: note.trill,
    "the upper note of trills": lambda note: note.trill,
    "the speed of tremolo picking": lambda note: note.tremolo,
}
# Features that only Guitar Pro 6 and later have.
GUITAR_PRO_ONLY = KEPT_FEATURES | {
    "backing audio",
    "Guitar Pro 7 sounds and layout",
    "unused chord diagrams",
    "gradual tempo changes",
    "tempo units",
    "all but the last change of a mixer control on one beat",
}
# Features that affect how a tab is displayed, not how it sounds.
NOTATION_ONLY = frozenset(
    {
        "page layout",
        "display settings",
        "track colours",
        "marker colours",
        "clefs",
        "double bar lines",
        "simile marks",
        "beaming",
        "octave signs",
        "tempo names",
        "hidden tempo marks",
        "enharmonic spellings",
        "fret counts",
        "banjo notation",
        "grand staff",
        "arpeggios",
    }
)
ALL_FEATURES = GUITAR_PRO_ONLY.union(
    _SCORE_FEATURES,
    _TEMPO_FEATURES,
    _TRACK_FEATURES,
    _BAR_FEATURES,
    _TRACK_BAR_FEATURES,
    _BEAT_FEATURES,
    _NOTE_FEATURES,
)


def find_present_features(score: Score, features: Iterable[str]) -> set[str]:
    """Return the names in `features` that `score` uses, and those in `score.unsupported`."""
    requested = set(features)
    assert requested <= ALL_FEATURES, requested - ALL_FEATURES
    track_bars = {bar for track in score.tracks for bar in track.bars}
    beats = {beat for bar in track_bars for voice in bar.voices for beat in voice}
    notes = {note for beat in beats for note in beat.notes}
    levels: list[tuple[_Predicates, Iterable[Any]]] = [
        (_SCORE_FEATURES, [score]),
        (_TEMPO_FEATURES, list_tempos(score)),
        (_TRACK_FEATURES, score.tracks),
        (_TRACK_BAR_FEATURES, track_bars),
        (_BAR_FEATURES, set(score.bars)),
        (_BEAT_FEATURES, beats),
        (_NOTE_FEATURES, notes),
    ]
    present = set(score.unsupported)
    for predicates, items in levels:
        present.update(name for name in requested & predicates.keys() if any(map(predicates[name], items)))
    if requested & KEPT_FEATURES:
        fragments = {xml for items in (score.bars, track_bars, beats, notes) for item in items for xml in item.kept}
        present |= requested & find_kept_features(score, fragments)
    return present
