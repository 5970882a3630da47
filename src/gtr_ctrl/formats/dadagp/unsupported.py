"""The features of a Score that DadaGP does not store."""

from gtr_ctrl.formats.approximations import find_approximations
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.feature_support import ALL_FEATURES, find_present_features, list_tempos
from gtr_ctrl.score import Score, TrackBar

_SUPPORTED_FEATURES = {
    "whammy bar",
    "strums",
    "pick strokes",
    "rasgueados",
    "fade-ins",
    "accents",
    "slaps and pops",
    "sixteenth-note swing",
    "the position of tempo changes within a bar",
    "the timing of bends",
    "vibrato within bends",
    "the type and node of artificial harmonics",
    "the speed of trills",
    "the upper note of trills",
    "the speed of tremolo picking",
    "tremolo picking on part of a chord",
    "let ring on palm-muted beats",
    "grace notes of unequal length in a chord",
    "simile marks",  # `find_approximations` reports them
}


def round_tempo(bpm: float) -> int:
    """Return the nearest tempo that has a token: a positive multiple of 10 BPM."""
    return max(round(bpm / 10) * 10, 10)


def find_unsupported_features(score: Score) -> set[str]:
    """Return the `left_out` entries for `score`, except those that depend on how its tracks are mapped and merged."""
    tempos = list_tempos(score)
    track_bars = {bar for track in score.tracks for bar in track.bars}
    beats = {beat for track in score.tracks for beat in track.distinct_beats}
    notes = {note for beat in beats for note in beat.notes}
    bends = {note.bend for note in notes} | {beat.whammy for beat in beats}
    checks = {
        "track names and sounds": True,
        "exact tempos": any(tempo.bpm != round_tempo(tempo.bpm) for tempo in tempos),
        "tempo names": any(tempo.name for tempo in tempos),
        "the spelling of metres (6/8 reads back as 3/4)": any(
            bar.metre.unit != 4 and (bar.metre.unit < 4 or bar.metre.beats % 2 == 0) for bar in score.bars
        ),
        "double bar lines": any(bar.double_bar for bar in score.bars),
        "line breaks": any(bar.line_break for bar in track_bars),
        "mute and solo": any(track.mixer.mute or track.mixer.solo for track in score.tracks),
        "volume and pan": len({(track.mixer.volume, track.mixer.balance) for track in score.tracks}) > 1,
        "separate voices": any(_count_active_voices(bar) > 1 for bar in track_bars),
        "enharmonic spellings": any(note.swap_accidental for note in notes),
        "bend heights between quarter tones": any(
            point.cents % constants.CENTS_PER_BEND_STEP for bend in bends if bend for point in bend.points
        ),
    }
    left_out = {name for name, applies in checks.items() if applies}
    return left_out | find_present_features(score, ALL_FEATURES - _SUPPORTED_FEATURES) | find_approximations(score)


def _count_active_voices(bar: TrackBar) -> int:
    return sum(any(beat.notes for beat in voice) for voice in bar.voices)
