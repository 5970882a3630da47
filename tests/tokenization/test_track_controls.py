import pytest

from gtr_ctrl.tokenization.compact.conditioning import BarConditioning
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from gtr_ctrl.tokenization.compact.features import BASE_FEATURE_COUNT, Feature
from gtr_ctrl.tokenization.compact.track_controls import NO_TRACK_CONTROLS, TrackControls, label_track_bar
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, DURATIONS, TOKEN_IDS
from tests.support.builders import make_band_song

QUARTER = TOKEN_IDS["duration"][next(duration for duration in DURATIONS if duration.value == 4)]
LOW_E, B, HIGH_E = (TOKEN_IDS["note"][position] for position in ((5, 0), (4, 2), (0, 12)))
KICK, SNARE, HI_HAT = (TOKEN_IDS["drum"][key] for key in (36, 38, 42))
PALM_MUTE = TOKEN_IDS["chord_effect"]["palm_mute", True]


@pytest.mark.parametrize(
    ("beats", "expected"),
    [
        ([[B, LOW_E, PALM_MUTE], [AGAIN], [], [AGAIN]], (("3-4",), ("power-chords",), ("palm-mute",), ("<48",))),
        ([[HIGH_E], [], [], []], (("1-2",), ("single-notes",), ("plain",), ("76+",))),
        ([[KICK, HI_HAT], [SNARE], [KICK], [SNARE]], (("3-4",), ("beat", "backbeat"), (), ())),
        ([[KICK], [], [SNARE], []], (("1-2",), ("half-time",), (), ())),
        ([[], [], [], []], ((), (), (), ())),
    ],
)
def test_labels(beats, expected):
    assert label_track_bar(tuple(token for beat in beats for token in (QUARTER, *beat))) == expected


def test_controls_apply_to_one_track_in_one_bar():
    excerpt = ExcerptEncoder(make_band_song(0))
    window = ContextWindow(excerpt.header)
    controls = (NO_TRACK_CONTROLS, TrackControls("3-4", "chords", register="76+"))
    window.append_bar(excerpt.encode_bar(0), BarConditioning(track_controls=controls))
    first_bar_end = len(window.rows)
    window.append_bar(excerpt.encode_bar(1))
    assert any(row[Feature.TOKEN] == TOKEN_IDS["track"][1] for row in window.rows[:first_bar_end])
    for index, row in enumerate(window.rows):
        is_controlled = index < first_bar_end and row[Feature.TRACK] == 2
        assert row[BASE_FEATURE_COUNT:] == ((2, 3, 0, 6) if is_controlled else (0, 0, 0, 0))
