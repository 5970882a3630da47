"""The features of a Score that its MIDI file does not render."""

from gtr_ctrl.formats.feature_support import GUITAR_PRO_ONLY, NOTATION_ONLY, find_present_features
from gtr_ctrl.score import Score, replace

_UNSUPPORTED_FEATURES = (
    *(GUITAR_PRO_ONLY - {"gradual tempo changes", "all but the last change of a mixer control on one beat"}),
    "credits other than title and copyright",
    *("text", "chord names", "chord diagrams", "fingering", "Guitar Pro 5 sounds"),
    *("rasgueados", "pick strokes", "drum articulations"),
)
_GRACE_VALUE = 32  # the note value that a single grace note is played with


def find_unsupported_features(score: Score) -> set[str]:
    """Return the names for `left_out` that do not depend on channel allocation."""
    beats = {beat for track in score.tracks for beat in track.distinct_beats}
    mixers = [track.mixer for track in score.tracks]
    checks = {
        "strings and frets": True,
        "notation and display settings": find_present_features(score, NOTATION_ONLY).difference(score.unsupported),
        "the tone of taps, slaps and pops": any(beat.technique for beat in beats),
        "twelve-string doubling": any(track.twelve_string and not track.drums for track in score.tracks),
        "Guitar Pro 5 sounds": any(beat.mix and beat.mix.sampled for beat in beats),
        "equalisers": any(mixer.equaliser for mixer in mixers),
        "automatic humanising and accentuation": any(mixer.humanise or mixer.accentuation for mixer in mixers),
        "grace note lengths (played as 32nds)": any(
            note.grace and note.grace.value != _GRACE_VALUE for beat in beats for note in beat.notes
        ),
    }
    # `Bar.fermatas` are rendered. Those that a stored Score holds in `Bar.kept` are not.
    without_fermatas = replace(score, bars=tuple(replace(bar, fermatas=()) for bar in score.bars))
    return find_present_features(without_fermatas, _UNSUPPORTED_FEATURES) | {
        name for name, is_present in checks.items() if is_present
    }
