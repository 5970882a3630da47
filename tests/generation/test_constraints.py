"""The rules of each constraint, without a model. Bars are in 4/4 and guitars in standard tuning."""

import pytest

from gtr_ctrl.generation.constraints.base import ConstraintSet
from gtr_ctrl.generation.constraints.harmony import (
    BassFollowsGuitarsConstraint,
    ChordChangeConstraint,
    HarmonyConstraint,
    OutOfScaleBudget,
)
from gtr_ctrl.generation.constraints.novelty import NoveltyConstraint
from gtr_ctrl.generation.constraints.playability import PlayabilityConstraint
from gtr_ctrl.generation.constraints.style import (
    EasyTechniqueConstraint,
    FinalChordConstraint,
    MinDurationConstraint,
    RoleConstraint,
)
from gtr_ctrl.generation.constraints.track_state import DEAD_CHORD, DEAD_NOTE, TrackBarState
from gtr_ctrl.score import QUARTER, WHOLE, Duration
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.score.tunings import TUNINGS
from gtr_ctrl.tokenization.compact.header import get_fretboard
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, TOKEN_IDS, VOICE

GUITAR = get_fretboard(TUNINGS["standard"], 0)
DRUM_KIT = get_fretboard((), 0)
C_MAJOR_SCALE = Key(0).pitch_classes
WHOLE_NOTE, HALF_NOTE, QUARTER_NOTE, EIGHTH_NOTE = (TOKEN_IDS["duration"][Duration(value)] for value in (1, 2, 4, 8))
DRUM = TOKEN_IDS["drum"]


def encode_duration(*fields):
    return TOKEN_IDS["duration"][Duration(*fields)]


def encode_note(string_number, fret):
    return GUITAR.get_note_token(string_number, fret, False)


def encode_tie(string_number):
    return GUITAR.get_note_token(string_number, 0, True)


def encode_bend(cents):
    return TOKEN_IDS["note_effect"]["bend", ("bend", cents)]


def make_state(fretboard=GUITAR, previous_notes=()):
    return TrackBarState(fretboard, 0, WHOLE, previous_notes)


def make_constraints(state, *soft, capo=0):
    return ConstraintSet(state, [PlayabilityConstraint(state, capo)], soft)


def assert_only_last_token_decides(constraints, tokens, expected):
    assert constraints.try_replay(tokens[:-1])
    assert constraints.try_replay(tokens[-1:]) == expected


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        pytest.param([QUARTER_NOTE, encode_note(6, 1), encode_note(5, 5)], True, id="span of 5 frets"),
        pytest.param([QUARTER_NOTE, encode_note(6, 1), encode_note(5, 6)], False, id="span of 6 frets"),
        pytest.param([QUARTER_NOTE, encode_note(6, 0), encode_note(5, 12)], True, id="open string"),
        pytest.param([QUARTER_NOTE, encode_note(1, 25)], False, id="beyond the last fret"),
        pytest.param([QUARTER_NOTE, encode_tie(6)], False, id="tie without origin"),
        pytest.param([QUARTER_NOTE, encode_note(6, 1), QUARTER_NOTE, encode_tie(6)], True, id="tie"),
        pytest.param([QUARTER_NOTE, encode_note(6, 1), *[QUARTER_NOTE] * 2, encode_tie(6)], False, id="tie over rest"),
        pytest.param([HALF_NOTE, encode_note(6, 1), DEAD_NOTE, HALF_NOTE, encode_tie(6)], False, id="tie from dead"),
        pytest.param([HALF_NOTE, encode_note(6, 1), HALF_NOTE, encode_tie(6), DEAD_CHORD], False, id="dead tie"),
        pytest.param([encode_duration(2, 2)], False, id="double dot"),
        pytest.param([encode_duration(2, 1), encode_duration(4, 0, (3, 2))], True, id="triplet that fits"),
        pytest.param([encode_duration(2, 1), HALF_NOTE], False, id="past the bar line"),
        pytest.param([WHOLE_NOTE, encode_note(6, 1), VOICE, WHOLE_NOTE, encode_note(4, 3)], True, id="second voice"),
        pytest.param([WHOLE_NOTE, encode_note(6, 1), VOICE, WHOLE_NOTE, encode_note(6, 3)], False, id="shared string"),
        pytest.param([WHOLE_NOTE, encode_note(6, 1), VOICE, WHOLE_NOTE, encode_note(4, 9)], False, id="voice span"),
        pytest.param([WHOLE_NOTE, encode_note(6, 1), VOICE, WHOLE_NOTE, VOICE], False, id="third voice"),
        pytest.param([WHOLE_NOTE, *(encode_note(6 - n, 0) for n in range(6)), VOICE], False, id="no free string"),
    ],
)
def test_playability_on_guitar(tokens, expected):
    assert_only_last_token_decides(make_constraints(make_state()), tokens, expected)


@pytest.mark.parametrize(("drums", "expected"), [([36, 38, 42], True), ([38, 42, 49], False), ([20], False)])
def test_playability_limits_drums_to_two_hands_and_general_midi(drums, expected):
    tokens = [QUARTER_NOTE, *(DRUM[number] for number in drums)]
    assert_only_last_token_decides(make_constraints(make_state(DRUM_KIT)), tokens, expected)


@pytest.mark.parametrize(("fret", "expected"), [(19, True), (20, False)])
def test_playability_counts_frets_from_the_capo(fret, expected):
    constraints = make_constraints(make_state(), capo=5)
    assert_only_last_token_decides(constraints, [QUARTER_NOTE, encode_note(1, fret)], expected)


def test_playability_allows_a_tie_from_the_previous_bar():
    previous_bar = make_constraints(make_state())
    assert previous_bar.try_replay([WHOLE_NOTE, encode_note(6, 3)])
    constraints = make_constraints(make_state(previous_notes=previous_bar.state.sustained_notes))
    assert constraints.try_replay([QUARTER_NOTE, encode_tie(6)])


def test_playability_forces_the_longest_duration_after_64_beats():
    constraints = make_constraints(TrackBarState(GUITAR, 0, 2 * WHOLE))
    assert constraints.try_replay([encode_duration(64)] * 64)
    assert [token for token in TOKEN_IDS["duration"].values() if constraints.is_allowed(token)] == [WHOLE_NOTE]


@pytest.mark.parametrize(
    ("tokens", "budget", "expected"),
    [
        pytest.param([encode_note(6, 1)], 0, True, id="F"),
        pytest.param([encode_note(6, 2)], 9, False, id="F sharp"),
        pytest.param([encode_note(5, 2), encode_note(4, 4)], 0, False, id="B5 without budget"),
        pytest.param([encode_note(5, 2), encode_note(4, 4)], 1, True, id="B5 with budget"),
        pytest.param([encode_note(6, 1), encode_bend(200)], 0, True, id="bend to G"),
        pytest.param([encode_note(6, 1), encode_bend(100)], 0, False, id="bend to F sharp"),
        pytest.param([encode_note(6, 1), TOKEN_IDS["note_effect"]["trill", 1]], 0, False, id="trill to F sharp"),
        pytest.param([encode_note(6, 1), TOKEN_IDS["note_effect"]["grace", (None, -2)]], 0, False, id="grace E flat"),
    ],
)
def test_harmony_keeps_to_the_scale(tokens, budget, expected):
    state = make_state()
    constraints = make_constraints(state, HarmonyConstraint(state, OutOfScaleBudget(budget), C_MAJOR_SCALE))
    assert_only_last_token_decides(constraints, [QUARTER_NOTE, *tokens], expected)


def test_harmony_charges_the_budget_for_a_repeated_chord():
    state = make_state()
    budget = OutOfScaleBudget(2)
    constraints = make_constraints(state, HarmonyConstraint(state, budget, C_MAJOR_SCALE))
    assert constraints.try_replay([HALF_NOTE, encode_note(5, 2), encode_note(4, 4), HALF_NOTE, AGAIN])
    assert budget.note_count == pytest.approx(4 * 0.06)


@pytest.mark.parametrize(
    ("frets", "expected"),
    [
        pytest.param([8], True, id="root"),
        pytest.param([3], False, id="fifth before the root"),
        pytest.param([8, 3], True, id="fifth after the root"),
        pytest.param([8, 5], False, id="passing note too early"),
        pytest.param([8, 3, 5], True, id="passing note"),
        pytest.param([8, 3, 6], False, id="passing note outside the scale"),
        pytest.param([8, 8, 8, 8, 3], True, id="root of the second chord"),
        pytest.param([8, 8, 8, 8, 10], False, id="fifth of the second chord"),
    ],
)
def test_harmony_follows_the_chords_c_and_g(frets, expected):
    state = make_state()
    harmony = HarmonyConstraint(state, OutOfScaleBudget(), C_MAJOR_SCALE, (Chord(0), Chord(7)), plays_chord_root=True)
    tokens = [token for fret in frets for token in (EIGHTH_NOTE, encode_note(6, fret))]
    assert_only_last_token_decides(make_constraints(state, harmony), tokens, expected)


@pytest.mark.parametrize(("fret", "expected"), [(8, True), (3, False)])
def test_harmony_opens_on_the_first_root(fret, expected):
    state = make_state()
    harmony = HarmonyConstraint(state, OutOfScaleBudget(), C_MAJOR_SCALE, plays_chord_root=True, first_root=0)
    assert_only_last_token_decides(make_constraints(state, harmony), [QUARTER_NOTE, encode_note(6, fret)], expected)


@pytest.mark.parametrize(("duration", "expected"), [(encode_duration(2, 1), True), (WHOLE_NOTE, False)])
def test_chord_change_limits_the_overlap_with_the_next_chord(duration, expected):
    assert ChordChangeConstraint(make_state(), 2).is_allowed(duration) == expected


@pytest.mark.parametrize(("frets", "expected"), [([0], True), ([1], False), ([0, 0, 1], False), ([0, 0, 0, 1], True)])
def test_bass_rarely_leaves_the_guitars_pitch_class(frets, expected):
    state = make_state()
    bass = BassFollowsGuitarsConstraint(state, dict.fromkeys(range(0, WHOLE, QUARTER), 1 << 4))
    tokens = [token for fret in frets for token in (QUARTER_NOTE, encode_note(6, fret))]
    assert_only_last_token_decides(make_constraints(state, bass), tokens, expected)


@pytest.mark.parametrize(
    ("role", "tokens", "expected"),
    [
        ("lead", [encode_note(3, 0), encode_note(2, 0)], True),
        ("lead", [encode_note(3, 0), encode_note(2, 0), encode_note(1, 0)], False),
        ("lead", [encode_note(4, 4)], False),
        ("lead", [encode_note(3, 0), VOICE], False),
        ("rhythm", [encode_note(2, 4), encode_note(1, 3)], True),
        ("rhythm", [encode_note(2, 5)], False),
    ],
)
def test_role_limits_register_and_polyphony(role, tokens, expected):
    state = make_state()
    assert_only_last_token_decides(
        make_constraints(state, RoleConstraint(state, role)), [WHOLE_NOTE, *tokens], expected
    )


@pytest.mark.parametrize(
    ("role", "tokens", "expected"),
    [
        (None, [encode_note(6, 7), encode_note(5, 9)], True),
        (None, [encode_note(6, 6), encode_note(5, 9)], False),
        (None, [encode_note(1, 10)], False),
        ("lead", [encode_note(1, 15)], True),
        (None, [encode_note(6 - index, 2) for index in range(5)], False),
        (None, [encode_note(1, 5), encode_bend(200)], False),
        (None, [encode_note(1, 5), VOICE], False),
    ],
)
def test_easy_technique_limits_frets_and_effects(role, tokens, expected):
    state = make_state()
    constraints = make_constraints(state, EasyTechniqueConstraint(state, role))
    assert_only_last_token_decides(constraints, [WHOLE_NOTE, *tokens], expected)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [([QUARTER_NOTE], True), ([EIGHTH_NOTE], False), ([HALF_NOTE, encode_duration(4, 1)], False)],
)
def test_min_duration_also_applies_to_the_rest_of_the_bar(tokens, expected):
    state = make_state()
    assert_only_last_token_decides(make_constraints(state, MinDurationConstraint(state, QUARTER)), tokens, expected)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        pytest.param([WHOLE_NOTE], False, id="not the longest duration"),
        pytest.param([encode_duration(1, 1), HALF_NOTE], False, id="opening rest"),
        pytest.param([encode_duration(1, 1), encode_note(6, 0), HALF_NOTE, encode_tie(6)], True, id="tie"),
        pytest.param([encode_duration(1, 1), encode_note(6, 0), HALF_NOTE, encode_note(6, 0)], False, id="new onset"),
    ],
)
def test_final_chord_sustains_one_onset_through_a_long_bar(tokens, expected):
    state = TrackBarState(GUITAR, 0, 2 * WHOLE)
    assert_only_last_token_decides(make_constraints(state, FinalChordConstraint(state)), tokens, expected)


@pytest.mark.parametrize(
    ("third_note", "expected"), [(encode_note(6, 5), False), (encode_note(5, 0), False), (encode_note(6, 7), True)]
)
def test_novelty_allows_half_of_a_banned_bars_pitches(third_note, expected):
    banned = tuple(token for fret in (0, 3, 5, 0) for token in (QUARTER_NOTE, encode_note(6, fret)))
    state = make_state()
    constraints = make_constraints(state, NoveltyConstraint(state, [banned]))
    assert_only_last_token_decides(constraints, [*banned[:5], third_note], expected)


def test_only_a_recorded_rejection_prevents_a_rest_until_the_next_token():
    state = make_state()
    constraints = make_constraints(state, RoleConstraint(state, "lead"))
    constraints.advance(QUARTER_NOTE)
    assert not constraints.is_preferred(encode_note(6, 0))
    assert constraints.is_preferred(QUARTER_NOTE)
    constraints.record_rejection(encode_note(6, 0))
    assert not constraints.is_preferred(QUARTER_NOTE)
    assert constraints.is_allowed(QUARTER_NOTE)
    constraints.advance(encode_note(1, 0))
    assert constraints.is_preferred(QUARTER_NOTE)


def test_note_rejected_for_its_timing_may_become_a_rest():
    state = TrackBarState(GUITAR, 0, 4 * WHOLE)
    constraints = make_constraints(state, FinalChordConstraint(state))
    assert constraints.try_replay([encode_duration(1, 1), encode_note(6, 0), encode_duration(1, 1)])
    assert not constraints.is_preferred(encode_note(6, 0))
    constraints.record_rejection(encode_note(6, 0))
    assert constraints.is_preferred(WHOLE_NOTE)
